import type { Progress, RunEnd } from './generated.ts';

/** Progress that reports no levels. */
export function progressAt(origin: Omit<RunEnd, 'kind'>): Progress {
  return {
    kind: 'progress',
    ...origin,
    rmsDb: null,
    noiseFloorDb: null,
    detectionLevelDb: null,
    detectionThresholdDb: null,
  };
}

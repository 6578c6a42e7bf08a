/** Simulated inputs of rules, one a second unless their fields say otherwise. */
import { commandOf } from '../../src/records/commands.ts';
import { progressAt } from '../../src/records/progress.ts';
import type { Random } from '../../src/signal/random.ts';
import { addHit, noise, ORIGIN, quantised } from './continuous-signals.ts';
import { saveNpz } from './recordings.ts';

export const PAPER_CHAIN = { up: 0.2, down: 0.46 };
export const DRIFTED_CHAIN = { up: 0.4, down: 0.3 };

/** The next state of a chain of two. */
export function step(random: Random, state: number, { up, down }: typeof PAPER_CHAIN): number {
  return Number(random.uniform() < (state === 0 ? up : 1 - down));
}

export function transitionRecord(from, to, index, fields = {}) {
  return {
    kind: 'transition',
    ...ORIGIN,
    timeUs: index * 1e6,
    eventId: `e${index}`,
    modelId: 'first',
    from,
    to,
    severeFrom: 1,
    calibrated: true,
    counts: [
      [0, 0],
      [0, 0],
    ],
    probabilities: [],
    stationary: [],
    forecastSteps: 1,
    forecast: [],
    ...fields,
  };
}

/** Each part is a count of transitions, their chain, and their fields. */
export function chainRecords(random: Random, ...parts) {
  const records = [];
  let state = 0;
  for (const [count, chain, fields] of parts) {
    for (let i = 0; i < count; i++) {
      const from = state;
      state = step(random, state, chain);
      records.push(transitionRecord(from, state, records.length, fields));
    }
  }
  return records;
}

export function progressRecord(seconds, fields = {}) {
  return { ...progressAt({ ...ORIGIN, timeUs: seconds * 1e6 }), ...fields };
}

export function commandRecord(action, fields = {}, seconds = 0) {
  return commandOf({ asset: ORIGIN.asset, action, by: 'operator', via: 'test', ...fields }, seconds * 1e6);
}

/** A recording of triggered hits a second apart, with these peaks in microvolts. */
export function saveCoupon(path: string, peaks: readonly number[], startS?: number): Promise<void> {
  const hits = peaks.map((peak, i) => quantised(addHit(noise(1024, 2, i), 100, peak)));
  const dates = startS && { time_s: peaks.map((_, i) => startS + i) };
  return saveNpz(path, hits, { sample_rate_hz: 1e6, volts_per_count: 1e-6, ...dates });
}

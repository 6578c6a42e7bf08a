import { join } from 'node:path';
import { crackle } from '../../test/support/command-line.ts';
import { trainModels } from '../../test/support/scenario.ts';

const COUPON_S = 4;
const SERIES_S = 80;

export interface Inputs {
  readonly recordings: readonly { path: string; durationS: number }[];
  readonly modelFolders: readonly string[];
  /** The flags that name the models. */
  readonly models: readonly string[];
  readonly sensors: number;
}

/** Continuous coupons for the detector's state, and as many long series of hits, which fail and raise alarms. */
export async function simulateInputs(
  folder: string,
  { assets, sensors }: { assets: number; sensors: number },
): Promise<Inputs> {
  const recordings = [];
  for (let n = 1; n <= assets; n++) {
    const coupon = { path: join(folder, `coupon-${n}.wav`), durationS: COUPON_S };
    const series = { path: join(folder, `series-${n}.npz`), durationS: SERIES_S };
    await crackle(
      'simulate',
      '--out',
      coupon.path,
      '--duration',
      COUPON_S,
      '--sensors',
      sensors,
      '--seed',
      10 + n,
    );
    await crackle('simulate', '--out', series.path, '--duration', SERIES_S, '--seed', 20 + n);
    recordings.push(coupon, series);
  }
  const modelFolders = await trainModels(folder);
  return { recordings, modelFolders, models: ['--model', ...modelFolders], sensors: assets * (sensors + 1) };
}

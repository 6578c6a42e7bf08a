import { join } from 'node:path';
import { crackle } from '../../../test/support/command-line.ts';
import { trainModels } from '../../../test/support/scenario.ts';
import { ASSETS } from '../../lib/channels.ts';

const COUPON_S = 4;

interface Size {
  readonly coupons: number;
  /** On each coupon. */
  readonly sensors: number;
  readonly seriesS: number;
}

export interface Inputs {
  readonly recordings: readonly { path: string; durationS: number }[];
  readonly modelFolders: readonly string[];
  /** The flags that name the models. */
  readonly models: readonly string[];
  readonly sensors: number;
}

/** Continuous coupons for the detector's state, and in each partition a series of hits that fails and raises alarms. */
export async function simulateInputs(folder: string, size: Size): Promise<Inputs> {
  const recordings: { path: string; durationS: number }[] = [];
  const simulate = (name: string, durationS: number, ...flags: unknown[]): Promise<unknown> => {
    const path = join(folder, name);
    const seed = 10 + recordings.push({ path, durationS });
    return crackle('simulate', '--out', path, '--duration', durationS, '--seed', seed, ...flags);
  };
  for (let n = 1; n <= size.coupons; n++)
    await simulate(`coupon-${n}.wav`, COUPON_S, '--sensors', size.sensors);
  for (const asset of ASSETS) await simulate(`${asset}.npz`, size.seriesS);
  const modelFolders = await trainModels(folder);
  const sensors = size.coupons * size.sensors + ASSETS.length;
  return { recordings, modelFolders, models: ['--model', ...modelFolders], sensors };
}

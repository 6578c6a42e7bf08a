import type { Samples } from '../records/samples.ts';
import { kernels, Scratch } from './wasm.ts';

const { pickOnset: pick } = kernels<{ pickOnset(floats: number, count: number, room: number): number }>();

const input = new Scratch();
const energies = new Scratch();

/**
 * Where a burst begins in `samples`: the point that best splits them, up to just past their peak, into a
 * quieter and a louder part (Akaike's criterion, in Maeda's form). It is 0 if they are loud from the start.
 */
export function pickOnset(samples: Samples): number {
  const { length } = samples;
  return pick(input.writeFloats(samples), length, energies.reserve(8 * (length + 1)));
}

import type { Random } from '../../signal/random.ts';
import type { Recipe } from './recipe.ts';

/** How far a trigger may fall from where it did, as a share of the window. */
const MAX_SHIFT = 0.03;

/** The waveform as it might also have been recorded: a little earlier or later, and flipped half of the time. */
export function augmented(waveform: Float32Array, flip: Recipe['flip'], random: Random): Float32Array {
  const { length } = waveform;
  const turned = random.below(2) === 0 ? 'none' : flip;
  const sign = turned === 'sign' ? -1 : 1;
  const shift = Math.round(random.uniform(-MAX_SHIFT, MAX_SHIFT) * length);
  const result = new Float32Array(length);
  const end = Math.min(length, length + shift);
  for (let i = Math.max(0, shift); i < end; i++) result[i] = sign * waveform[i - shift];
  return turned === 'time' ? result.reverse() : result;
}

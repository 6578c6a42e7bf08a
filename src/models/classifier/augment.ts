import type { Random } from '../../signal/random.ts';
import { energyOf } from './framing.ts';
import type { Recipe } from './recipe.ts';

/** How far a trigger may fall from where it did, as a share of the window. */
const MAX_SHIFT = 0.03;
/** A source may slip just before it breaks, or rebound just after. This share of the waveforms gets such a second hit. */
const DOUBLED_SHARE = 0.7;
/** How far the second hit may lie from the first, as a share of the window. */
const MAX_GAP = 0.05;

/**
 * The waveform as it might also have been recorded: a little earlier or later, flipped half of the time, and often
 * with a weaker copy of itself close by. Like every frame, it has an RMS of 1 or is silent.
 */
export function augmented(waveform: Float32Array, flip: Recipe['flip'], random: Random): Float32Array {
  const { length } = waveform;
  const turned = random.below(2) === 0 ? 'none' : flip;
  const samplesWithin = (share: number): number => Math.round(random.uniform(-share, share) * length);
  const shift = samplesWithin(MAX_SHIFT);
  const result = new Float32Array(length);
  addShifted(result, waveform, shift, 1);
  if (random.uniform(0, 1) < DOUBLED_SHARE) {
    // Unless signs may be flipped, polarity may be what tells the classes apart.
    const gain = random.uniform(flip === 'sign' ? -1 : 0, 1);
    addShifted(result, waveform, shift + samplesWithin(MAX_GAP), gain);
  }
  const scale = (turned === 'sign' ? -1 : 1) / (Math.sqrt(energyOf(result) / length) || 1);
  for (let i = 0; i < length; i++) result[i] *= scale;
  return turned === 'time' ? result.reverse() : result;
}

function addShifted(sum: Float32Array, waveform: Float32Array, shift: number, gain: number): void {
  const end = Math.min(sum.length, sum.length + shift);
  for (let i = Math.max(0, shift); i < end; i++) sum[i] += gain * waveform[i - shift];
}

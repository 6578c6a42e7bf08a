/**
 * Tells a clipped waveform by its shape, at whatever level it clips. Many samples pile up in a thin band under
 * its highest or over its lowest value. The band is as thin as one step of the converter, or as thick as the noise
 * that came after the clip, so each thickness is tried.
 */
import type { Trace } from './trace.ts';

/** Band k is 2⁻ᵏ⁻¹ of the crest's height thick. They are tried from 1/16 of it down to about a millionth. */
const THICKEST_BAND = 3;
const BANDS = 20;
const LEAST_SAMPLES = 4;
/** Of the samples in a band 8 times as thick, a clip has more than this share at the top. A round crest has 0.35. */
const PILE_SHARE = 0.6;
/** Crests reach the same height by chance with a probability of under e to the minus this. */
const LEAST_SURPRISE = 18;
/** The bends of a clipped top differ by over this many thicknesses of its band. Noise makes them differ by about 3. */
const LEAST_BEND_SPREAD = 12;
/** Harmonics can flatten the crest of a hum, so a top of so many samples needs sharper corners. */
const WIDE_TOP = { samples: 4, leastBendSpread: 40 };
/** Longer cycles have enough samples to show their corners. */
const MAX_SHORT_CYCLE_SAMPLES = 8;
/** A wave swings at least this far the other way. A square pulse, which is flat of itself, does not. */
const LEAST_SWING = 1 / 4;
/** A signal rests at a level if it stays this near for this long. */
const RESTING = { shareOfLevel: 1 / 4, shareOfLength: 1 / 8 };
/** The coarsest step near a crest, as a share of it, where the steps grow with the value: that of three digits. */
const COARSEST_STEP = 1 / 100;

/** Whether the samples from `from` on are clipped, on either side. */
export function hasFlatTop(trace: Trace, from: number): boolean {
  const [top, bottom] = [trace.extreme(1, from), trace.extreme(-1, from)];
  return (
    (-bottom > LEAST_SWING * top && isFlatAt(trace, from, top)) ||
    (top > LEAST_SWING * -bottom && isFlatAt(trace, from, bottom))
  );
}

function isFlatAt(trace: Trace, from: number, crest: number): boolean {
  if (crest === 0) return false;
  const counts = trace.countsNear(crest, BANDS, from);
  let step: number | undefined;
  for (let band = THICKEST_BAND; band < BANDS && counts[band] >= LEAST_SAMPLES; band++) {
    // A level that holds most of the samples is where the signal rests.
    if (counts[band] < PILE_SHARE * counts[band - 3] || counts[band] > 0.6 * trace.length) continue;
    if (surprise(counts[band] - 1, counts[0] / 2 ** band) < LEAST_SURPRISE) continue;
    const thickness = Math.abs(crest) / 2 ** (band + 1);
    step ??= stepNear(trace.samples(), crest);
    if (thickness < step) return false;
    const samples = trace.samples(from);
    if (restsAt(samples, crest)) return false;
    const runs = runsNear(samples, crest, thickness);
    const isWide = runs.some((run) => run.length >= WIDE_TOP.samples);
    const leastSpread = (isWide ? WIDE_TOP.leastBendSpread : LEAST_BEND_SPREAD) * thickness;
    if (bendSpread(samples, runs) > leastSpread || ringsDown(samples, runs, crest)) return true;
  }
  return false;
}

/** Whether the signal starts or ends by staying near this level, as it does on either side of a step. */
function restsAt(samples: Float32Array, level: number): boolean {
  const length = Math.ceil(RESTING.shareOfLength * samples.length);
  const isNear = (x: number): boolean => Math.abs(x / level - 1) < RESTING.shareOfLevel;
  return samples.subarray(0, length).every(isNear) || samples.subarray(-length).every(isNear);
}

/** Minus the logarithm of Chernoff's bound on the chance of `count` or more, where `expected` are due. */
function surprise(count: number, expected: number): number {
  return count > expected ? count * Math.log(count / expected) - count + expected : 0;
}

/** The converter's step. Samples that differ by less are equal because they were rounded. */
function stepNear(samples: Float32Array, crest: number): number {
  const high = samples.filter((x) => Math.abs(x / crest) > 0.5).sort();
  const repeatsUnderCrest = high.some((x, i) => x === high[i + 1] && x !== high[0] && x !== high.at(-1));
  // Text with few digits rounds large values more coarsely than small ones.
  const local = repeatsUnderCrest ? Math.min(leastChange(high), COARSEST_STEP * Math.abs(crest)) : 0;
  return Math.max(leastChange(samples), local);
}

function leastChange(values: Float32Array): number {
  let least = Number.POSITIVE_INFINITY;
  for (let i = 1; i < values.length; i++) {
    const change = Math.abs(values[i] - values[i - 1]);
    if (change > 0 && change < least) least = change;
  }
  return least;
}

/**
 * How much the bend (the second difference) varies among the samples in the band. A steady tone also has crests
 * of one height, but it bends alike at all of them. A clipped wave is straight along its top, and sharp at the corners.
 */
function bendSpread(samples: Float32Array, runs: number[][]): number {
  // The bend is taken over a quarter of the top's width, so that it is the same at any sample rate.
  const reach = runs.reduce((most, run) => Math.max(most, run.length >> 2), 1);
  // A tone that is switched on and off has a corner at each end.
  const bends = (runs.length > 3 ? runs.slice(1, -1) : runs)
    .flat()
    .filter((i) => i >= reach && i + reach < samples.length)
    .map((i) => samples[i - reach] - 2 * samples[i] + samples[i + reach])
    .sort((a, b) => a - b);
  const outliers = bends.length >> 4;
  return bends.length < 2 ? 0 : bends[bends.length - 1 - outliers] - bends[outliers];
}

/**
 * At a few samples a cycle, a clipped wave can have the very samples of a tone: high, high, low, low. It differs
 * in that it starts at once and then rings down, where a tone ends as it began.
 */
function ringsDown(samples: Float32Array, runs: number[][], crest: number): boolean {
  if (runs.length < LEAST_SAMPLES) return false;
  const [first, last] = [runs[0][0], runs[runs.length - 1][0]];
  const cycle = Math.ceil((last - first) / (runs.length - 1));
  const heightOfCycleAt = (start: number): number =>
    samples
      .subarray(Math.max(0, start), Math.max(0, start + cycle))
      .reduce((most, x) => Math.max(most, Math.abs(x / crest)), 0);
  const [before, after, later] = [first - 3 * cycle, last + 2 * cycle, last + 3 * cycle].map(heightOfCycleAt);
  return (
    cycle <= MAX_SHORT_CYCLE_SAMPLES &&
    after > 0.2 &&
    later < 0.95 * after &&
    later > after / 3 &&
    before < later / 2
  );
}

/** The indices of each unbroken run of samples in the band. A run at either end may be padding, and is left out. */
function runsNear(samples: Float32Array, crest: number, thickness: number): number[][] {
  const runs: number[][] = [];
  for (let i = 0; i < samples.length; i++) {
    const run: number[] = [];
    while (Math.abs(crest - samples[i]) < thickness) run.push(i++);
    if (run.length > 0 && run[0] > 0 && i < samples.length) runs.push(run);
  }
  return runs;
}

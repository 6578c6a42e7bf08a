/**
 * A sensor's noise power in each frequency bin. In Gaussian noise of any colour, a bin's power over its mean is
 * exponentially distributed, so one threshold on that ratio has a known false rate.
 */
import type { Samples } from '../records/samples.ts';
import { analysedBand, analysedBins, LOWEST_BIN } from './analysed-band.ts';
import { BLOCK_BINS, testCount } from './wide-bands.ts';

export const MAX_WINDOW_SAMPLES = 4096;

/** The kernel takes this many windows at once. */
export const LANES = 4;

/** Windows between two updates of the floor. */
export const PERIOD_WINDOWS = 128;

const MEMORY_S = 0.15;
const MIN_MEMORY_WINDOWS = 1024;
/** Quick enough to hear again soon after a roar, and slow enough to ride out a brief hush. */
const FALL_DB_PER_S = 120;
const MIN_QUIET_WINDOWS = 16;
/** After this many periods without quiet, the sound is taken to be the new noise. */
const MAX_LOUD_PERIODS = 3;
/** Further under the total than this (70 dB), a bin holds only what leaks from the others. */
const DYNAMIC_RANGE = 1e-7;
/** Further under the total than this (60 dB), a block may hold enough leakage for its bins to rise together. */
const BLOCK_DYNAMIC_RANGE = 1e-6;
/** The floors within a block differ by up to this factor by chance. */
const EVEN_FLOOR = 1.2;
/** About the ratio at which the default detector triggers. */
const TYPICAL_THRESHOLD = 25;

/**
 * Sound near 0 Hz or the Nyquist frequency leaks through the taper with one phase, which doubles its tail, so it is
 * counted twice. This is its power `k` bins away, relative to that two bins away.
 */
const LEAK_SHARES = Float64Array.from({ length: MAX_WINDOW_SAMPLES / 2 }, (_, k) => (6 / (k ** 3 - k)) ** 2);

export interface NoiseFloor {
  /** Samples in a window. */
  readonly size: number;
  /** Mean |X|² of each bin from `LOWEST_BIN` on, in counts². It is zero in those that are left to hum. */
  readonly power: Float32Array;
  /** How many windows `power` is worth. */
  weight: number;
  /** The converter's step in counts, as far as the samples have shown it. */
  quantum: number;
  /** The current period: its windows, how many were quiet, and their summed power by bin and lane. */
  windows: number;
  quietWindows: number;
  readonly quietPower: Float32Array;
  loudPeriods: number;
}

/** The ratio that noise passes, in some bin or wide band, in this share of windows at most. */
export function ratioExceededBy(share: number, size: number): number {
  return Math.log(testCount(size) / share);
}

/** Windows under this ratio are quiet: they teach the floor, and end a burst. In 98% of noise, every bin is. */
export function quietRatio(size: number): number {
  return Math.fround(Math.log(analysedBins(size) / 0.02));
}

/** The mean square in counts² that a window's power, summed over the bins, stands for (Parseval, Hann taper). */
export function meanSquareOf(summedPower: number, size: number): number {
  return (2 * summedPower) / (0.375 * size * size);
}

/** The first floor, from each bin's lower quartile: hits may fill most of `samples`, which hold at least a window. */
export function learnFloor(samples: Samples, size: number, sampleRateHz: number): NoiseFloor {
  const { fft } = analysedBand(size, sampleRateHz);
  const spectra = fft.power(samples, samples.length >= 256 * size ? size : size / 2);
  const windows = spectra.length / fft.bins;
  const rank = Math.ceil(windows / 4);
  // The mean of the rank-th smallest of so many unit exponentials.
  let expected = 0;
  for (let i = 0; i < rank; i++) expected += 1 / (windows - i);
  const column = new Float32Array(windows);
  const power = new Float32Array(analysedBins(size)).map((_, bin) => {
    for (let i = 0; i < windows; i++) column[i] = spectra[i * fft.bins + LOWEST_BIN + bin];
    return column.sort()[rank - 1] / expected;
  });
  return {
    size,
    power,
    weight: rank,
    quantum: smallestStep(samples),
    windows: 0,
    quietWindows: 0,
    quietPower: new Float32Array(LANES * power.length),
    loudPeriods: 0,
  };
}

/** The ratio under which a window counts towards the current period. */
export function gateOf(floor: NoiseFloor): number {
  return floor.loudPeriods < MAX_LOUD_PERIODS ? quietRatio(floor.size) : Number.POSITIVE_INFINITY;
}

/** Writes the factor that turns each bin's power into its ratio to the noise, and after those each block's weight. */
export function writeWeights(floor: NoiseFloor, firstBin: number, weights: Float32Array): void {
  const { size, power, weight, quantum } = floor;
  // A floor from few windows may be too low. This restores the false rate (as in a cell-averaging CFAR
  // detector), and 1% makes up for the loudest noise windows, which the gate keeps out of the mean.
  const exponent = TYPICAL_THRESHOLD / Math.max(weight, 6);
  const margin = (1.01 * Math.expm1(exponent)) / exponent;
  // Noise under half a step is rare single steps, far from Gaussian.
  const total = totalPower(floor);
  const least = Math.max(0.375 * size * (quantum / 2) ** 2, DYNAMIC_RANGE * total, 1e-30);
  const first = firstBin - LOWEST_BIN;
  const last = power.length - 1;
  // Only what stands over the bins nearby can have leaked from under the band.
  const lowLeak = Math.max(0, power[first] - power[first + BLOCK_BINS]) / LEAK_SHARES[firstBin];
  for (let bin = 0; bin <= last; bin++) {
    const leak = lowLeak * LEAK_SHARES[LOWEST_BIN + bin] + power[last] * LEAK_SHARES[LOWEST_BIN + last - bin];
    weights[bin] = 1 / (margin * Math.max(power[bin] + leak, least));
  }
  // The bins around a peak of the noise all rise and fall with it, so their sum varies more than a wide band's
  // threshold allows for. The more uneven a block's floor is, the less it counts.
  for (let from = 0, block = last + 1; from < last; from += BLOCK_BINS, block++) {
    let lowest = Number.POSITIVE_INFINITY;
    let highest = least;
    for (let bin = Math.max(from, first); bin < from + BLOCK_BINS; bin++) {
      if (power[bin] < lowest) lowest = power[bin];
      if (power[bin] > highest) highest = power[bin];
    }
    if (lowest < least) lowest = least;
    weights[block] = Math.min(
      1,
      Math.sqrt((EVEN_FLOOR * lowest) / highest),
      lowest / (BLOCK_DYNAMIC_RANGE * total),
    );
  }
}

export function totalPower({ power }: NoiseFloor): number {
  let sum = 0;
  for (let bin = 0; bin < power.length; bin++) sum += power[bin];
  return sum;
}

/** Ends a period. The floor rises at once and falls gradually, so it rides on top of noise that varies. */
export function updateFloor(floor: NoiseFloor, windowsPerSecond: number, latest: Samples): void {
  const { power, quietPower, quietWindows } = floor;
  if (quietWindows >= MIN_QUIET_WINDOWS) {
    const memory = Math.max(MIN_MEMORY_WINDOWS, MEMORY_S * windowsPerSecond);
    floor.weight = Math.min(floor.weight + quietWindows, memory);
    const gain = quietWindows / floor.weight;
    const fall = 10 ** ((-FALL_DB_PER_S * PERIOD_WINDOWS) / windowsPerSecond / 10);
    const error = 1 / Math.sqrt(quietWindows);
    for (let bin = 0, lane = 0; bin < power.length; bin++, lane += LANES) {
      const sum = quietPower[lane] + quietPower[lane + 1] + quietPower[lane + 2] + quietPower[lane + 3];
      const mean = sum / quietWindows;
      const before = power[bin];
      if (mean > before * (1 + 5 * error)) power[bin] = mean * (1 + 2 * error);
      else if (mean < before / 3) power[bin] = Math.max(before * fall, 2 * mean);
      else power[bin] = before + gain * (mean - before);
    }
    floor.loudPeriods = 0;
  } else {
    floor.loudPeriods++;
  }
  const step = smallestStep(latest);
  if (step > 0 && (step < floor.quantum || floor.quantum === 0)) floor.quantum = step;
  floor.windows = 0;
  floor.quietWindows = 0;
  quietPower.fill(0);
}

/** The smallest change between neighbours, or 0 if there is none. A 12-bit converter may step by 16 counts. */
function smallestStep(samples: Samples): number {
  let smallest = Number.POSITIVE_INFINITY;
  for (let i = 1; i < samples.length; i++) {
    const step = Math.abs(samples[i] - samples[i - 1]);
    if (step < smallest && step > 0) smallest = step;
  }
  return Number.isFinite(smallest) ? smallest : 0;
}

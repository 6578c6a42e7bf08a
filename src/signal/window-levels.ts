import type { Samples } from '../records/samples.ts';
import {
  FIRST_BIN,
  gateOf,
  meanSquareOf,
  type NoiseFloor,
  PERIOD_WINDOWS,
  updateFloor,
  writeWeights,
} from './noise-floor.ts';
import { shortTimeFft } from './short-time-fft.ts';
import { floatsAt, kernels, Scratch, stage } from './wasm.ts';

const { windowLevels } = kernels<{ windowLevels(...parameters: (number | boolean)[]): void }>();

const scratch = new Scratch();

/** A running sum of the windows' mean squares, in counts². */
export interface Loudness {
  sum: number;
  windows: number;
}

export interface Levels {
  /** Each window's largest ratio of a bin's power to its floor. */
  readonly noiseRatios: Float32Array;
  /** The mean of each window's amplitude spectrum. */
  readonly meanFftVolts: Float32Array;
}

/**
 * Measures every half-overlapping window of `samples` against the floor, which learns from them.
 * The bits do not depend on how a signal is divided among calls, if each but the last takes a multiple of `LANES`.
 */
export function measureWindows(
  samples: Samples,
  { sampleRateHz, voltsPerCount }: { sampleRateHz: number; voltsPerCount: number },
  floor: NoiseFloor,
  loudness: Loudness,
): Levels {
  const { size } = floor;
  const hop = size / 2;
  const bins = floor.power.length;
  const fft = shortTimeFft(size);
  const total = fft.windowCount(samples.length, hop);
  const noiseRatios = new Float32Array(total);
  const meanFftVolts = new Float32Array(total);
  // A sine's amplitude is |X| over a quarter of the Hann window's length.
  const magnitudeScale = (4 * Math.abs(voltsPerCount)) / size / bins;

  const ratiosAt = scratch.reserve(4 * (3 * PERIOD_WINDOWS + floor.quietPower.length + bins));
  const magnitudesAt = ratiosAt + 4 * PERIOD_WINDOWS;
  const powersAt = magnitudesAt + 4 * PERIOD_WINDOWS;
  const quietPowerAt = powersAt + 4 * PERIOD_WINDOWS;
  const weightsAt = quietPowerAt + floor.quietPower.byteLength;
  const samplesAt = stage(samples);
  const ratios = floatsAt(ratiosAt, PERIOD_WINDOWS);
  const magnitudes = floatsAt(magnitudesAt, PERIOD_WINDOWS);
  const powers = floatsAt(powersAt, PERIOD_WINDOWS);
  const quietPower = floatsAt(quietPowerAt, floor.quietPower.length);
  const weights = floatsAt(weightsAt, bins);
  const meanSquarePerPower = meanSquareOf(1, size);

  for (let done = 0; done < total; ) {
    // A period that a gap has left unaligned runs on to the next whole group of lanes.
    const count = Math.min(total - done, (PERIOD_WINDOWS - floor.windows + 3) & ~3);
    const gate = gateOf(floor);
    writeWeights(floor, weights);
    quietPower.set(floor.quietPower);
    windowLevels(
      fft.plan,
      samplesAt + done * hop * samples.BYTES_PER_ELEMENT,
      hop,
      count,
      samples instanceof Float32Array,
      FIRST_BIN,
      bins,
      weightsAt,
      gate,
      magnitudeScale,
      quietPowerAt,
      ratiosAt,
      magnitudesAt,
      powersAt,
    );
    floor.quietPower.set(quietPower);
    let quiet = 0;
    let { sum } = loudness;
    for (let i = 0; i < count; i++) {
      noiseRatios[done + i] = ratios[i];
      meanFftVolts[done + i] = magnitudes[i];
      sum += powers[i] * meanSquarePerPower;
      if (ratios[i] < gate) quiet++;
    }
    loudness.sum = sum;
    loudness.windows += count;
    floor.quietWindows += quiet;
    floor.windows += count;
    done += count;
    if (floor.windows >= PERIOD_WINDOWS) {
      updateFloor(floor, sampleRateHz / hop, samples.subarray(done * hop, done * hop + 32));
    }
  }
  return { noiseRatios, meanFftVolts };
}

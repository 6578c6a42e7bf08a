import type { Samples } from '../records/samples.ts';
import { analysedBand, LOWEST_BIN } from './analysed-band.ts';
import { gateOf, LANES, type NoiseFloor, PERIOD_WINDOWS, updateFloor, writeWeights } from './noise-floor.ts';
import { floatsAt, kernels, Scratch, stage } from './wasm.ts';
import { WIDE_BANDS } from './wide-bands.ts';

const { windowLevels } = kernels<{ windowLevels(...parameters: (number | boolean)[]): number }>();

/** The samples that show the converter's step in each period. They lie within the overlap of any window. */
const STEP_SAMPLES = 32;

const scratch = new Scratch();
const bandsAt = new Scratch().write(
  Float32Array.from(WIDE_BANDS.flatMap(({ blocks, slope, offset }) => [blocks, slope, offset])),
);

/** The summed power of so many windows. */
export interface Loudness {
  power: number;
  windows: number;
}

export interface Levels {
  /** Each window's largest ratio to the noise, in any bin or wide band. */
  readonly noiseRatios: Float32Array;
  /** The mean of each window's amplitude spectrum. */
  readonly meanFftVolts: Float32Array;
}

/**
 * Measures every half-overlapping window of `samples` against the floor, which learns from them.
 * `lastBlocks` carries the blocks of the last window over to the next call, for the wide bands.
 * The bits do not depend on how a signal is divided among calls, if each but the last takes a multiple of `LANES`.
 */
export function measureWindows(
  samples: Samples,
  { sampleRateHz, voltsPerCount }: { sampleRateHz: number; voltsPerCount: number },
  floor: NoiseFloor,
  loudness: Loudness,
  lastBlocks: Float32Array,
): Levels {
  const { size } = floor;
  const hop = size / 2;
  const bins = floor.power.length;
  const { fft, firstBin } = analysedBand(size, sampleRateHz);
  const total = fft.windowCount(samples.length, hop);
  // A sine's amplitude is |X| over a quarter of the Hann window's length.
  const magnitudeScale = (4 * Math.abs(voltsPerCount)) / size / (LOWEST_BIN + bins - firstBin);

  const blocks = lastBlocks.length;
  const room = total + LANES;
  const totalPowerAt = scratch.reserve(16 + 4 * (floor.quietPower.length + bins + 2 * (blocks + room)));
  const quietPowerAt = totalPowerAt + 16;
  const weightsAt = quietPowerAt + floor.quietPower.byteLength;
  const lastBlocksAt = weightsAt + 4 * (bins + blocks);
  const levelsAt = lastBlocksAt + 4 * blocks;
  const samplesAt = stage(samples);
  const quietPower = floatsAt(quietPowerAt, floor.quietPower.length);
  const weights = floatsAt(weightsAt, bins + blocks);
  const latestBlocks = floatsAt(lastBlocksAt, blocks);
  latestBlocks.set(lastBlocks);
  const totalPower = new Float64Array(weights.buffer, totalPowerAt, 1);
  totalPower[0] = loudness.power;

  for (let done = 0; done < total; ) {
    // A period that a gap has left unaligned runs on to the next whole group of lanes.
    const count = Math.min(total - done, LANES * Math.ceil((PERIOD_WINDOWS - floor.windows) / LANES));
    writeWeights(floor, firstBin, weights);
    quietPower.set(floor.quietPower);
    floor.quietWindows += windowLevels(
      fft.plan,
      samplesAt + done * hop * samples.BYTES_PER_ELEMENT,
      hop,
      count,
      samples instanceof Float32Array,
      LOWEST_BIN,
      bins,
      weightsAt,
      bandsAt,
      WIDE_BANDS.length,
      lastBlocksAt,
      gateOf(floor),
      magnitudeScale,
      quietPowerAt,
      totalPowerAt,
      levelsAt + 4 * done,
      levelsAt + 4 * (room + done),
    );
    floor.quietPower.set(quietPower);
    floor.windows += count;
    done += count;
    if (floor.windows >= PERIOD_WINDOWS) {
      updateFloor(floor, sampleRateHz / hop, samples.subarray(done * hop, done * hop + STEP_SAMPLES));
    }
  }
  lastBlocks.set(latestBlocks);
  loudness.power = totalPower[0];
  loudness.windows += total;
  const levels = floatsAt(levelsAt, 2 * room).slice();
  return { noiseRatios: levels.subarray(0, total), meanFftVolts: levels.subarray(room, room + total) };
}

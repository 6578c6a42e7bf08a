// Reduces each window's spectrum to two numbers while it is still in the cache.
import { sumLanes } from './lanes';
// biome-ignore lint/style/useImportType: AssemblyScript has no type imports.
import { lanePower, WindowPlan } from './windows';

/** Far above any threshold, and far enough below the largest float that it can still be multiplied. */
const MAX_RATIO: f32 = 1e30;

/** A wide band in `bands`: its width in blocks, its slope and its offset, as floats. See ../wide-bands.ts. */
const BAND_BYTES: usize = 12;
/** The running sum over the blocks of a window of up to 4,096 samples, from zero. */
const RUNNING_SUMS = memory.data(16 * 512, 16);

/**
 * Over `bins` bins from `firstBin`, writes for each window its ratio to the noise, and its summed magnitude times
 * `magnitudeScale`. Both outputs need room for a multiple of four windows.
 *
 * A bin's ratio is its power times its weight. A block's is the sum over its four bins times its weight, which follow
 * those of the bins. `lastBlocks` holds the blocks' ratios in the window before, and is kept up to date.
 * A window's ratio is the largest of any bin or wide band.
 *
 * Adds the spectra of windows in which every bin's ratio is under `gate` to `quietPower`, a vector for each bin, and
 * returns how many they are. Adds the power of all windows to the f64 at `totalPower`.
 */
export function windowLevels(
  plan: WindowPlan,
  samples: usize,
  hop: i32,
  windows: i32,
  isFloat: bool,
  firstBin: i32,
  bins: i32,
  weights: usize,
  bands: usize,
  bandCount: i32,
  lastBlocks: usize,
  gate: f32,
  magnitudeScale: f32,
  quietPower: usize,
  totalPower: usize,
  ratios: usize,
  magnitudes: usize,
): i32 {
  const blocks = bins >> 2;
  let quietWindows = 0;
  for (let window = 0; window < windows; window += 4) {
    const first = samples + window * hop * (isFloat ? 4 : 2);
    const spectrum = lanePower(plan, first, hop, windows - window, isFloat) + 16 * firstBin;
    const end = spectrum + 16 * bins;
    // The number of bins is one more than a multiple of four.
    let total = v128.load(end - 16);
    let ratio = weighted(total, weights, 4 * (bins - 1));
    let magnitude = f32x4.sqrt(total);
    let running = f32x4.splat(0);
    for (let block: usize = 0, bin = spectrum; bin < end - 16; block += 4, bin += 64) {
      const a = v128.load(bin);
      const b = v128.load(bin, 16);
      const c = v128.load(bin, 32);
      const d = v128.load(bin, 48);
      magnitude = f32x4.add(magnitude, sum(f32x4.sqrt(a), f32x4.sqrt(b), f32x4.sqrt(c), f32x4.sqrt(d)));
      total = f32x4.add(total, sum(a, b, c, d));
      const weight = weights + 4 * block;
      const ratioA = weighted(a, weight, 0);
      const ratioB = weighted(b, weight, 4);
      const ratioC = weighted(c, weight, 8);
      const ratioD = weighted(d, weight, 12);
      ratio = f32x4.pmax(ratio, f32x4.pmax(f32x4.pmax(ratioA, ratioB), f32x4.pmax(ratioC, ratioD)));

      const now = weighted(sum(ratioA, ratioB, ratioC, ratioD), weights + 4 * bins, block);
      // The lanes are windows in order, so the window before each is one lane down.
      const before = v128.shuffle<i32>(v128.load32_splat(lastBlocks + block), now, 3, 4, 5, 6);
      v128.store32_lane(lastBlocks + block, now, 3);
      running = f32x4.add(running, f32x4.add(now, before));
      v128.store(RUNNING_SUMS + 4 * block, running, 16);
    }
    const largest = f32x4.pmax(ratio, inline.always(largestBandRatio(blocks, bands, bandCount)));
    v128.store(ratios + 4 * window, f32x4.pmin(largest, f32x4.splat(MAX_RATIO)));
    v128.store(magnitudes + 4 * window, f32x4.mul(magnitude, f32x4.splat(magnitudeScale)));

    const inUse = i32x4.lt_s(i32x4(0, 1, 2, 3), i32x4.splat(windows - window));
    store<f64>(totalPower, load<f64>(totalPower) + sumLanes(v128.and(inUse, total)));
    const quiet = v128.and(inUse, f32x4.lt(f32x4.pmin(ratio, f32x4.splat(MAX_RATIO)), f32x4.splat(gate)));
    quietWindows += popcnt(i32x4.bitmask(quiet));
    addMasked(quietPower, spectrum, quiet);
    for (let bin = spectrum + 16, to = quietPower + 16; bin < end; bin += 64, to += 64) {
      addMasked(to, bin, quiet);
      addMasked(to + 16, bin + 16, quiet);
      addMasked(to + 32, bin + 32, quiet);
      addMasked(to + 48, bin + 48, quiet);
    }
  }
  return quietWindows;
}

function largestBandRatio(blocks: i32, bands: usize, bandCount: i32): v128 {
  const last = RUNNING_SUMS + 16 * blocks;
  let ratio = f32x4.splat(0);
  for (let band = bands, end = bands + BAND_BYTES * bandCount; band < end; band += BAND_BYTES) {
    const width: usize = 16 * i32(load<f32>(band));
    let largest = f32x4.splat(0);
    for (let to = RUNNING_SUMS + width; to <= last; to += 16) {
      largest = f32x4.pmax(largest, f32x4.sub(v128.load(to), v128.load(to - width)));
    }
    ratio = f32x4.pmax(ratio, f32x4.sub(weighted(largest, band, 4), v128.load32_splat(band, 8)));
  }
  return ratio;
}

function weighted(power: v128, weights: usize, offset: usize): v128 {
  return f32x4.mul(power, v128.load32_splat(weights + offset));
}

function sum(a: v128, b: v128, c: v128, d: v128): v128 {
  return f32x4.add(f32x4.add(a, b), f32x4.add(c, d));
}

function addMasked(to: usize, from: usize, mask: v128): void {
  v128.store(to, f32x4.add(v128.load(to), v128.and(mask, v128.load(from))));
}

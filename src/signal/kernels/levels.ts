// Reduces each window's spectrum to two numbers while it is still in the cache.
import { sumLanes } from './lanes';
// biome-ignore lint/style/useImportType: AssemblyScript has no type imports.
import { lanePower, WindowPlan } from './windows';

/** Far above any threshold, and far enough below the largest float that it can still be multiplied. */
const MAX_RATIO: f32 = 1e30;

/**
 * Over `bins` bins from `firstBin`, writes for each window its largest power times that bin's weight, and its
 * summed magnitude times `magnitudeScale`. Both outputs need room for a multiple of four windows.
 * Adds the spectra of windows whose ratio is under `gate` to `quietPower`, a vector for each bin, and returns
 * how many they are. Adds the power of all windows to the f64 at `totalPower`.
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
  gate: f32,
  magnitudeScale: f32,
  quietPower: usize,
  totalPower: usize,
  ratios: usize,
  magnitudes: usize,
): i32 {
  let quietWindows = 0;
  for (let window = 0; window < windows; window += 4) {
    const first = samples + window * hop * (isFloat ? 4 : 2);
    const spectrum = lanePower(plan, first, hop, windows - window, isFloat) + 16 * firstBin;
    const end = spectrum + 16 * bins;
    // The number of bins is one more than a multiple of four.
    let total = v128.load(spectrum);
    let ratio = weighted(total, weights, 0);
    let magnitude = f32x4.sqrt(total);
    for (let bin = spectrum + 16, weight = weights + 4; bin < end; bin += 64, weight += 16) {
      const a = v128.load(bin);
      const b = v128.load(bin, 16);
      const c = v128.load(bin, 32);
      const d = v128.load(bin, 48);
      const ab = f32x4.pmax(weighted(a, weight, 0), weighted(b, weight, 4));
      const cd = f32x4.pmax(weighted(c, weight, 8), weighted(d, weight, 12));
      ratio = f32x4.pmax(ratio, f32x4.pmax(ab, cd));
      magnitude = f32x4.add(magnitude, sum(f32x4.sqrt(a), f32x4.sqrt(b), f32x4.sqrt(c), f32x4.sqrt(d)));
      total = f32x4.add(total, sum(a, b, c, d));
    }
    ratio = f32x4.pmin(ratio, f32x4.splat(MAX_RATIO));
    v128.store(ratios + 4 * window, ratio);
    v128.store(magnitudes + 4 * window, f32x4.mul(magnitude, f32x4.splat(magnitudeScale)));

    const inUse = i32x4.lt_s(i32x4(0, 1, 2, 3), i32x4.splat(windows - window));
    store<f64>(totalPower, load<f64>(totalPower) + sumLanes(v128.and(inUse, total)));
    const quiet = v128.and(inUse, f32x4.lt(ratio, f32x4.splat(gate)));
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

function weighted(power: v128, weights: usize, offset: usize): v128 {
  return f32x4.mul(power, v128.load32_splat(weights + offset));
}

function sum(a: v128, b: v128, c: v128, d: v128): v128 {
  return f32x4.add(f32x4.add(a, b), f32x4.add(c, d));
}

function addMasked(to: usize, from: usize, mask: v128): void {
  v128.store(to, f32x4.add(v128.load(to), v128.and(mask, v128.load(from))));
}

// Reduces each window's spectrum to three numbers while it is still in the cache.
// biome-ignore lint/style/useImportType: AssemblyScript has no type imports.
import { lanePower, WindowPlan } from './windows';

/** Far above any threshold, and far enough below the largest float that it can still be multiplied. */
const MAX_RATIO: f32 = 1e30;

/**
 * Over `bins` bins from `firstBin`, writes for each window its largest power times that bin's weight, its
 * summed magnitude times `magnitudeScale`, and its summed power. The outputs need room for a multiple of four.
 * The spectra of windows whose ratio is under `gate` are added to `quietPower`, a vector for each bin.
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
  ratios: usize,
  magnitudes: usize,
  powers: usize,
): void {
  for (let window = 0; window < windows; window += 4) {
    const first = samples + window * hop * (isFloat ? 4 : 2);
    const spectrum = lanePower(plan, first, hop, windows - window, isFloat) + 16 * firstBin;
    let ratio = f32x4.splat(0);
    let magnitude = f32x4.splat(0);
    let total = f32x4.splat(0);
    for (let bin = 0; bin < bins; bin++) {
      const power = v128.load(spectrum + 16 * bin);
      ratio = f32x4.pmax(ratio, f32x4.mul(power, v128.load32_splat(weights + 4 * bin)));
      magnitude = f32x4.add(magnitude, f32x4.sqrt(power));
      total = f32x4.add(total, power);
    }
    ratio = f32x4.pmin(ratio, f32x4.splat(MAX_RATIO));
    v128.store(ratios + 4 * window, ratio);
    v128.store(magnitudes + 4 * window, f32x4.mul(magnitude, f32x4.splat(magnitudeScale)));
    v128.store(powers + 4 * window, total);

    const inUse = i32x4.lt_s(i32x4(0, 1, 2, 3), i32x4.splat(windows - window));
    const quiet = v128.and(inUse, f32x4.lt(ratio, f32x4.splat(gate)));
    for (let offset: usize = 0, end: usize = 16 * bins; offset < end; offset += 16) {
      const power = v128.and(quiet, v128.load(spectrum + offset));
      v128.store(quietPower + offset, f32x4.add(v128.load(quietPower + offset), power));
    }
  }
}

// Bluestein's algorithm: a DFT at any bin spacing, as a convolution with a chirp. Lane l transforms samples
// l, l + 4, l + 8 and so on, and the four results are then turned by their delays and summed.
import { FftPlan, im, POINT, put, putProduct, re, transform } from './fft';
import { sumLanes } from './lanes';

export function createFftPlan(size: i32): FftPlan {
  return new FftPlan(size);
}

/** Fills `filter` with the spectrum of the conjugate chirp, scaled for the two transforms of a convolution. */
export function chirpFilter(plan: FftPlan, chirp: usize, bins: i32, points: usize, filter: usize): void {
  const size = plan.size;
  for (let i = 0; i < size; i++) {
    const factor = chirp + 8 * (i < bins ? i : size - i);
    put(points + POINT * i, v128.load32_splat(factor), f32x4.neg(v128.load32_splat(factor, 4)));
  }
  transform(plan, points);
  for (let bin = 0; bin < size; bin++) {
    const point = points + load<u32>(plan.binOffsets + 4 * bin);
    store<f32>(filter + 8 * bin, load<f32>(point) / f32(size));
    store<f32>(filter + 8 * bin, load<f32>(point, 16) / f32(size), 4);
  }
}

/** `samples` holds `vectors` times four floats, and `points` has room for two transforms. */
export function chirpMagnitudes(
  plan: FftPlan,
  samples: usize,
  vectors: i32,
  chirp: usize,
  filter: usize,
  delays: usize,
  bins: i32,
  points: usize,
  magnitudes: usize,
): void {
  const size = plan.size;
  const offsets = plan.binOffsets;
  const product = points + POINT * size;
  for (let i = 0; i < vectors; i++) {
    inline.always(putProduct(points + POINT * i, v128.load(samples + 16 * i), f32x4.splat(0), chirp + 8 * i));
  }
  memory.fill(points + POINT * vectors, 0, POINT * (size - vectors));
  transform(plan, points);
  for (let bin = 0; bin < size; bin++) {
    const point = points + load<u32>(offsets + 4 * bin);
    inline.always(putProduct(product + POINT * bin, re(point), im(point), filter + 8 * bin));
  }
  // A second forward transform is the inverse, read backwards.
  transform(plan, product);
  for (let bin = 0; bin < bins; bin++) {
    const point = product + load<u32>(offsets + 4 * (-bin & (size - 1)));
    const delay = delays + POINT * bin;
    const real = sumLanes(f32x4.sub(f32x4.mul(re(point), re(delay)), f32x4.mul(im(point), im(delay))));
    const imaginary = sumLanes(f32x4.add(f32x4.mul(re(point), im(delay)), f32x4.mul(im(point), re(delay))));
    store<f32>(magnitudes + 4 * bin, Mathf.sqrt(real * real + imaginary * imaginary));
  }
}

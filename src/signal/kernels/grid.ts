// The magnitudes of one real signal at evenly spaced frequencies. The lanes take interleaved phases of the signal,
// whose transforms are then turned by their delays and summed. ../grid-spectrum.ts makes the tables.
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

/**
 * Any spacing, by Bluestein's algorithm: a convolution with a chirp. Lane l takes samples l, l + 4 and so on.
 * `samples` holds `vectors` times four floats, and `points` has room for two transforms.
 */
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
    store<f32>(magnitudes + 4 * bin, sizeOfSum(productRe(point, delay), productIm(point, delay)));
  }
}

/**
 * The bins of a DFT of `phases` times the plan's size, for up to eight phases. Lane l takes phases 2l and 2l + 1 as
 * its real and imaginary parts, and the two weights for each bin part them again. Spare phases get no weight,
 * but are read, so `samples` must be followed by eight finite floats.
 */
export function phaseMagnitudes(
  plan: FftPlan,
  samples: usize,
  phases: i32,
  weights: usize,
  bins: i32,
  points: usize,
  magnitudes: usize,
): void {
  const mask = plan.size - 1;
  const offsets = plan.binOffsets;
  for (
    let point = points, end = points + POINT * plan.size;
    point < end;
    point += POINT, samples += 4 * phases
  ) {
    const low = v128.load(samples);
    const high = v128.load(samples, 16);
    put(point, v128.shuffle<f32>(low, high, 0, 2, 4, 6), v128.shuffle<f32>(low, high, 1, 3, 5, 7));
  }
  transform(plan, points);
  for (let bin = 0; bin < bins; bin++, weights += 2 * POINT) {
    const point = points + load<u32>(offsets + 4 * (bin & mask));
    const mirror = points + load<u32>(offsets + 4 * (-bin & mask));
    const real = f32x4.add(productRe(point, weights), productRe(mirror, weights + POINT));
    const imaginary = f32x4.sub(productIm(point, weights), productIm(mirror, weights + POINT));
    store<f32>(magnitudes + 4 * bin, sizeOfSum(real, imaginary));
  }
}

function productRe(a: usize, b: usize): v128 {
  return f32x4.sub(f32x4.mul(re(a), re(b)), f32x4.mul(im(a), im(b)));
}

function productIm(a: usize, b: usize): v128 {
  return f32x4.add(f32x4.mul(re(a), im(b)), f32x4.mul(im(a), re(b)));
}

function sizeOfSum(reals: v128, imaginaries: v128): f32 {
  const real = sumLanes(reals);
  const imaginary = sumLanes(imaginaries);
  return Mathf.sqrt(real * real + imaginary * imaginary);
}

// Passes over a stretch of floats, from the address `from` up to the address `to`. They may read, but never use,
// up to 16 bytes past it.
import { sumLanes } from './lanes';

/** Sums are taken in float32 over this many bytes, and those in float64, so that a long hit loses no precision. */
const BLOCK: usize = 1024;

export function widen(int16s: usize, from: usize, to: usize): void {
  for (; from < to; from += 16, int16s += 8) v128.store(from, f32x4.convert_i32x4_s(v128.load16x4_s(int16s)));
}

/** Replaces x by (x − offset) × scale. Up to three floats past the end change too. */
export function shiftAndScale(from: usize, to: usize, offset: f32, scale: f32): void {
  for (; from < to; from += 16) {
    v128.store(from, f32x4.mul(f32x4.sub(v128.load(from), f32x4.splat(offset)), f32x4.splat(scale)));
  }
}

/**
 * Fades from 1 to 0 along the smoothstep curve, which is within 1% of a half Hann window.
 * Up to three floats past the end change too.
 */
export function fadeOut(from: usize, to: usize): void {
  const step = f32x4.splat(f32(4) / f32(to - from));
  for (; from < to; from += 16) {
    const x = f32x4.mul(f32x4.sub(f32x4.splat(f32((to - from) >> 2)), f32x4(0.5, 1.5, 2.5, 3.5)), step);
    const rest = f32x4.sub(f32x4.sub(f32x4.splat(3), x), x);
    v128.store(from, f32x4.mul(f32x4.mul(f32x4.mul(v128.load(from), x), x), rest));
  }
}

/** Stores four doubles: the sum, the sum of absolute values, the sum of squares and the largest absolute value. */
export function totals(from: usize, to: usize, results: usize): void {
  let sum = 0.0;
  let absolute = 0.0;
  let squares = 0.0;
  let peaks = f32x4.splat(0);
  while (from + 16 <= to) {
    let sums = f32x4.splat(0);
    let absolutes = sums;
    let squared = sums;
    for (const end = min(from + BLOCK, to - 15); from < end; from += 16) {
      const x = v128.load(from);
      sums = f32x4.add(sums, x);
      absolutes = f32x4.add(absolutes, f32x4.abs(x));
      squared = f32x4.add(squared, f32x4.mul(x, x));
      peaks = f32x4.pmax(peaks, f32x4.abs(x));
    }
    sum += sumLanes(sums);
    absolute += sumLanes(absolutes);
    squares += sumLanes(squared);
  }
  peaks = f32x4.pmax(peaks, v128.shuffle<i64>(peaks, peaks, 1, 0));
  let peak: f64 = max(f32x4.extract_lane(peaks, 0), f32x4.extract_lane(peaks, 1));
  for (; from < to; from += 4) {
    const x: f64 = load<f32>(from);
    sum += x;
    absolute += abs(x);
    squares += x * x;
    peak = max(peak, abs(x));
  }
  store<f64>(results, sum);
  store<f64>(results, absolute, 8);
  store<f64>(results, squares, 16);
  store<f64>(results, peak, 24);
}

/** The address of the first float whose size is at least `level`, or `to`. */
export function firstReaching(from: usize, to: usize, level: f32): usize {
  for (; from < to; from += 16) {
    const reached = reaching(from, level);
    if (reached !== 0) return min(from + 4 * ctz(reached), to);
  }
  return to;
}

/** The address of the last float whose size is at least `level`, or `from`. It reads before `from` instead. */
export function lastReaching(from: usize, to: usize, level: f32): usize {
  for (; to > from; to -= 16) {
    const reached = reaching(to - 16, level);
    if (reached !== 0) return max(to - 16 + 4 * (31 - clz(reached)), from);
  }
  return from;
}

function reaching(address: usize, level: f32): i32 {
  return i32x4.bitmask(f32x4.ge(f32x4.abs(v128.load(address)), f32x4.splat(level)));
}

/** How often a float under `level` is followed by one that is not. */
export function upwardCrossings(from: usize, to: usize, level: f32): i32 {
  const levels = f32x4.splat(level);
  let count = 0;
  for (; from + 20 <= to; from += 16) {
    const rises = v128.and(f32x4.lt(v128.load(from), levels), f32x4.ge(v128.load(from, 4), levels));
    count += popcnt(i32x4.bitmask(rises));
  }
  for (; from + 4 < to; from += 4) count += i32(load<f32>(from) < level && load<f32>(from, 4) >= level);
  return count;
}

/** The least variance above zero among whole blocks of `blockBytes`, or infinity. */
export function leastVariance(from: usize, to: usize, blockBytes: usize): f32 {
  const count = f32(blockBytes >> 2);
  let least = f32.POSITIVE_INFINITY;
  while (from + blockBytes <= to) {
    const origin = v128.load32_splat(from);
    let sums = f32x4.splat(0);
    let squares = sums;
    for (const end = from + blockBytes; from < end; from += 16) {
      const step = f32x4.sub(v128.load(from), origin);
      sums = f32x4.add(sums, step);
      squares = f32x4.add(squares, f32x4.mul(step, step));
    }
    const mean = sumLanes(sums) / count;
    const variance = sumLanes(squares) / count - mean * mean;
    if (variance > 0 && variance < least) least = variance;
  }
  return least;
}

/** The largest of the floats times `sign`, and at least 0. */
export function highest(from: usize, to: usize, sign: f32): f32 {
  let tops = f32x4.splat(0);
  for (; from + 16 <= to; from += 16) tops = f32x4.pmax(tops, f32x4.mul(v128.load(from), f32x4.splat(sign)));
  tops = f32x4.pmax(tops, v128.shuffle<i64>(tops, tops, 1, 0));
  let top = max(f32x4.extract_lane(tops, 0), f32x4.extract_lane(tops, 1));
  for (; from < to; from += 4) top = max(top, sign * load<f32>(from));
  return top;
}

/** Stores as many doubles as there are `bands`. Number k counts the floats that are within 2⁻ᵏ⁻¹ × `top` of `top`. */
export function countNear(from: usize, to: usize, top: f32, bands: i32, counts: usize): void {
  memory.fill(counts, 0, 8 * bands);
  const share = f32x4.splat(1 / top);
  for (; from < to; from += 16) {
    let near = i32x4.bitmask(f32x4.gt(f32x4.mul(v128.load(from), share), f32x4.splat(0.5)));
    for (; near !== 0; near &= near - 1) {
      const at = from + 4 * ctz(near);
      if (at >= to) break;
      const exponent = (reinterpret<i32>((top - load<f32>(at)) / top) >> 23) & 255;
      const count = counts + 8 * max(0, min(125 - exponent, bands - 1));
      store<f64>(count, load<f64>(count) + 1);
    }
  }
  for (let count = counts + 8 * (bands - 1); count > counts; count -= 8) {
    store<f64>(count - 8, load<f64>(count - 8) + load<f64>(count));
  }
}

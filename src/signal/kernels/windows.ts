// Samples to taper to real FFT to power, for four windows at once. A real window of n samples is
// transformed as n/2 complex points, even samples real and odd samples imaginary, then untangled.
import { FftPlan, im, POINT, put, re, storeRoot, transform } from './fft';

export class WindowPlan {
  readonly fft: FftPlan;
  readonly taper: usize;
  readonly roots: usize;
  readonly points: usize;
  readonly power: usize;
  /** See `Leakage` in ../short-time-fft.ts. */
  firstBin: i32 = 0;
  endBin: i32 = 0;
  leakWeights: usize = 0;
  /** The complex bins up to `endBin`. */
  readonly lowBins: usize;

  constructor(
    readonly size: i32,
    taper: usize,
  ) {
    const half = size >> 1;
    this.fft = new FftPlan(half);
    this.taper = heap.alloc(4 * size);
    this.roots = heap.alloc(4 * (half + 2));
    this.points = heap.alloc(POINT * half);
    this.power = heap.alloc(16 * (half + 1));
    this.lowBins = heap.alloc(POINT * (half + 1));
    // Untangling doubles every bin. Halving the taper undoes that at no cost.
    for (let i = 0; i < size; i++) store<f32>(this.taper + 4 * i, load<f32>(taper + 4 * i) / 2);
    for (let k = 0; k <= half >> 1; k++) storeRoot(this.roots + 8 * k, k, size);
  }
}

export function createWindowPlan(size: i32, taper: usize): WindowPlan {
  return new WindowPlan(size, taper);
}

export function setLeakage(plan: WindowPlan, firstBin: i32, endBin: i32, weights: usize): void {
  const bytes = 8 * (firstBin + 1) * (endBin - firstBin);
  plan.firstBin = firstBin;
  plan.endBin = endBin;
  plan.leakWeights = heap.alloc(bytes);
  memory.copy(plan.leakWeights, weights, bytes);
}

/**
 * The power spectra of up to four windows, `hop` samples apart from the address `first`. Returns the address
 * of size/2 + 1 vectors, one for each bin, with a window in each lane. Spare lanes repeat the last window.
 */
export function lanePower(plan: WindowPlan, first: usize, hop: i32, windows: i32, isFloat: bool): usize {
  transformWindows(plan, first, hop, windows, isFloat);
  return inline.always(untangle(plan, false));
}

function transformWindows(plan: WindowPlan, first: usize, hop: i32, windows: i32, isFloat: bool): void {
  const step: usize = hop * (isFloat ? 4 : 2);
  const second = windows > 1 ? first + step : first;
  const third = windows > 2 ? second + step : second;
  const fourth = windows > 3 ? third + step : third;
  if (isFloat) gather<f32>(plan, first, second, third, fourth);
  else gather<i16>(plan, first, second, third, fourth);
  transform(plan.fft, plan.points);
}

/** Writes one row of size/2 + 1 floats for each window. `rows` needs room for a multiple of four rows. */
export function windowSpectra(
  plan: WindowPlan,
  samples: usize,
  hop: i32,
  windows: i32,
  isFloat: bool,
  asMagnitude: bool,
  rows: usize,
): void {
  const half = plan.size >> 1;
  const rowBytes: usize = 4 * (half + 1);
  for (let window = 0; window < windows; window += 4) {
    transformWindows(plan, samples + window * hop * (isFloat ? 4 : 2), hop, windows - window, isFloat);
    let bin = asMagnitude ? inline.always(untangle(plan, true)) : inline.always(untangle(plan, false));
    let to = rows + window * rowBytes;
    for (const nyquist = bin + 16 * half; bin < nyquist; bin += 64, to += 16) {
      const a = v128.load(bin);
      const b = v128.load(bin, 16);
      const c = v128.load(bin, 32);
      const d = v128.load(bin, 48);
      v128.store(to, lowPairs(lowLanes(a, b), lowLanes(c, d)));
      v128.store(to + rowBytes, highPairs(lowLanes(a, b), lowLanes(c, d)));
      v128.store(to + 2 * rowBytes, lowPairs(highLanes(a, b), highLanes(c, d)));
      v128.store(to + 3 * rowBytes, highPairs(highLanes(a, b), highLanes(c, d)));
    }
    const last = v128.load(bin);
    v128.store32_lane(to, last, 0);
    v128.store32_lane(to + rowBytes, last, 1);
    v128.store32_lane(to + 2 * rowBytes, last, 2);
    v128.store32_lane(to + 3 * rowBytes, last, 3);
  }
}

/** Transposes four windows into lanes, 16 bytes of each at a time, and tapers them. */
function gather<Sample>(plan: WindowPlan, first: usize, second: usize, third: usize, fourth: usize): void {
  let point = plan.points;
  let taper = plan.taper;
  for (let offset: usize = 0, end = sizeof<Sample>() * plan.size; offset < end; offset += 16) {
    const a = v128.load(first + offset);
    const b = v128.load(second + offset);
    const c = v128.load(third + offset);
    const d = v128.load(fourth + offset);
    const word0 = lowPairs(lowLanes(a, b), lowLanes(c, d));
    const word1 = highPairs(lowLanes(a, b), lowLanes(c, d));
    const word2 = lowPairs(highLanes(a, b), highLanes(c, d));
    const word3 = highPairs(highLanes(a, b), highLanes(c, d));
    if (isFloat<Sample>()) {
      inline.always(putTapered(point, word0, word1, taper));
      inline.always(putTapered(point + POINT, word2, word3, taper + 8));
    } else {
      inline.always(putTapered(point, lowInt16(word0), highInt16(word0), taper));
      inline.always(putTapered(point + POINT, lowInt16(word1), highInt16(word1), taper + 8));
      inline.always(putTapered(point + 2 * POINT, lowInt16(word2), highInt16(word2), taper + 16));
      inline.always(putTapered(point + 3 * POINT, lowInt16(word3), highInt16(word3), taper + 24));
    }
    point += (8 / sizeof<Sample>()) * POINT;
    taper += 64 / sizeof<Sample>();
  }
}

function putTapered(point: usize, even: v128, odd: v128, taper: usize): void {
  put(point, f32x4.mul(even, v128.load32_splat(taper)), f32x4.mul(odd, v128.load32_splat(taper, 4)));
}

/** Bins k and size/2 - k of the real transform both come from those two bins of the complex one. */
function untangle(plan: WindowPlan, asMagnitude: bool): usize {
  const half = plan.size >> 1;
  const points = plan.points;
  const offsets = plan.fft.binOffsets;
  const roots = plan.roots;
  const power = plan.power;
  const lowBins = plan.lowBins;
  const endBin = plan.endBin;
  for (let k = 0; k <= half >> 1; k++) {
    const low = points + load<u32>(offsets + 4 * k);
    const high = points + load<u32>(offsets + 4 * (-k & (half - 1)));
    const evenRe = f32x4.add(re(low), re(high));
    const oddIm = f32x4.sub(re(high), re(low));
    const evenIm = f32x4.sub(im(low), im(high));
    const oddRe = f32x4.add(im(low), im(high));
    const cos = v128.load32_splat(roots + 8 * k);
    const sin = v128.load32_splat(roots + 8 * k, 4);
    const turnedRe = f32x4.sub(f32x4.mul(oddRe, cos), f32x4.mul(oddIm, sin));
    const turnedIm = f32x4.add(f32x4.mul(oddRe, sin), f32x4.mul(oddIm, cos));
    const lowRe = f32x4.add(evenRe, turnedRe);
    const lowIm = f32x4.add(evenIm, turnedIm);
    const highRe = f32x4.sub(evenRe, turnedRe);
    const highIm = f32x4.sub(turnedIm, evenIm);
    if (k < endBin) put(lowBins + POINT * k, lowRe, lowIm);
    if (half - k < endBin) put(lowBins + POINT * (half - k), highRe, highIm);
    const lowPower = norm(lowRe, lowIm);
    const highPower = norm(highRe, highIm);
    // Taken here, the slow square roots overlap with the next bin's arithmetic.
    v128.store(power + 16 * k, asMagnitude ? f32x4.sqrt(lowPower) : lowPower);
    v128.store(power + 16 * (half - k), asMagnitude ? f32x4.sqrt(highPower) : highPower);
  }
  subtractLeakage(plan, asMagnitude);
  return power;
}

/** Writes the power of the bins under `endBin` anew. */
function subtractLeakage(plan: WindowPlan, asMagnitude: bool): void {
  const power = plan.power;
  const lowBins = plan.lowBins;
  const first = lowBins + POINT * plan.firstBin;
  let weight = plan.leakWeights;
  for (let k = 0; k < plan.firstBin; k++) v128.store(power + 16 * k, f32x4.splat(0));
  for (let k = plan.firstBin, end = plan.endBin; k < end; k++, weight += 8) {
    let real = f32x4.splat(0);
    let imaginary = real;
    for (let under = lowBins; under < first; under += POINT, weight += 8) {
      real = f32x4.add(real, f32x4.mul(re(under), v128.load32_splat(weight)));
      imaginary = f32x4.add(imaginary, f32x4.mul(im(under), v128.load32_splat(weight, 4)));
    }
    const own = lowBins + POINT * k;
    real = f32x4.add(real, f32x4.mul(re(own), v128.load32_splat(weight)));
    imaginary = f32x4.add(imaginary, f32x4.mul(im(own), v128.load32_splat(weight, 4)));
    const rest = norm(real, imaginary);
    v128.store(power + 16 * k, asMagnitude ? f32x4.sqrt(rest) : rest);
  }
}

function norm(real: v128, imaginary: v128): v128 {
  return f32x4.add(f32x4.mul(real, real), f32x4.mul(imaginary, imaginary));
}

function lowInt16(words: v128): v128 {
  return f32x4.convert_i32x4_s(i32x4.shr_s(i32x4.shl(words, 16), 16));
}

function highInt16(words: v128): v128 {
  return f32x4.convert_i32x4_s(i32x4.shr_s(words, 16));
}

function lowLanes(a: v128, b: v128): v128 {
  return v128.shuffle<i32>(a, b, 0, 4, 1, 5);
}

function highLanes(a: v128, b: v128): v128 {
  return v128.shuffle<i32>(a, b, 2, 6, 3, 7);
}

function lowPairs(a: v128, b: v128): v128 {
  return v128.shuffle<i64>(a, b, 0, 2);
}

function highPairs(a: v128, b: v128): v128 {
  return v128.shuffle<i64>(a, b, 1, 3);
}

// Four complex FFTs at once, one in each SIMD lane. Lanes never mix and all run the same instructions,
// so a transform has the same bits whichever lane it is in.

/** Bytes in a complex point: a vector of real parts, then one of imaginary parts. */
export const POINT: usize = 32;

/** Bytes in the three complex twiddle factors of a radix-4 butterfly. */
const TWIDDLES: usize = 24;

/** The tables for one size: a power of two, at least 4. */
export class FftPlan {
  readonly twiddles: usize;
  /** For each bin, the byte offset (u32) at which `transform` leaves it. */
  readonly binOffsets: usize;

  constructor(readonly size: i32) {
    this.twiddles = heap.alloc((TWIDDLES * size) / 3);
    this.binOffsets = heap.alloc(4 * size);
    let twiddle = this.twiddles;
    for (let span = size; span > 8; span >>= 2) {
      for (let i = 0; i < span >> 2; i++) {
        for (let power = 1; power <= 3; power++, twiddle += 8) storeRoot(twiddle, power * i, span);
      }
    }
    for (let bin = 0; bin < size; bin++) {
      let reversed = 0;
      for (let bit = 1; bit < size; bit <<= 1) reversed = (reversed << 1) | i32((bin & bit) !== 0);
      store<u32>(this.binOffsets + 4 * bin, reversed * POINT);
    }
  }
}

/** Stores exp(-2πik/n) as two floats. */
export function storeRoot(address: usize, k: i32, n: i32): void {
  const angle = (-2 * Math.PI * k) / n;
  store<f32>(address, f32(Math.cos(angle)));
  store<f32>(address, f32(Math.sin(angle)), 4);
}

/** Transforms in place, by decimation in frequency: the bins come out in bit-reversed order. */
export function transform(plan: FftPlan, points: usize): void {
  const end = points + POINT * plan.size;
  let twiddles = plan.twiddles;
  let span = plan.size;
  for (; span > 8; span >>= 2) {
    radix4Pass(points, end, POINT * (span >> 2), twiddles);
    twiddles += TWIDDLES * (span >> 2);
  }
  if (span === 8) lastRadix8Pass(points, end);
  else lastRadix4Pass(points, end);
}

function radix4Pass(points: usize, end: usize, quarter: usize, twiddles: usize): void {
  for (let block = points; block < end; block += 4 * quarter) {
    let twiddle = twiddles;
    for (let a = block, stop = block + quarter; a < stop; a += POINT, twiddle += TWIDDLES) {
      const b = a + quarter;
      const c = b + quarter;
      const d = c + quarter;
      const acRe = f32x4.add(re(a), re(c));
      const acDiffRe = f32x4.sub(re(a), re(c));
      const bdRe = f32x4.add(re(b), re(d));
      const bdDiffRe = f32x4.sub(re(b), re(d));
      const acIm = f32x4.add(im(a), im(c));
      const acDiffIm = f32x4.sub(im(a), im(c));
      const bdIm = f32x4.add(im(b), im(d));
      const bdDiffIm = f32x4.sub(im(b), im(d));
      put(a, f32x4.add(acRe, bdRe), f32x4.add(acIm, bdIm));
      inline.always(putProduct(b, f32x4.sub(acRe, bdRe), f32x4.sub(acIm, bdIm), twiddle + 8));
      inline.always(putProduct(c, f32x4.add(acDiffRe, bdDiffIm), f32x4.sub(acDiffIm, bdDiffRe), twiddle));
      inline.always(
        putProduct(d, f32x4.sub(acDiffRe, bdDiffIm), f32x4.add(acDiffIm, bdDiffRe), twiddle + 16),
      );
    }
  }
}

function lastRadix4Pass(points: usize, end: usize): void {
  for (let a = points; a < end; a += 4 * POINT) {
    const b = a + POINT;
    const c = b + POINT;
    const d = c + POINT;
    inline.always(putDft4(a, re(a), im(a), re(b), im(b), re(c), im(c), re(d), im(d)));
  }
}

function lastRadix8Pass(points: usize, end: usize): void {
  const rootHalf = f32x4.splat(Mathf.SQRT1_2);
  for (let a = points; a < end; a += 8 * POINT) {
    const b = a + POINT;
    const c = b + POINT;
    const d = c + POINT;
    const e = d + POINT;
    const f = e + POINT;
    const g = f + POINT;
    const h = g + POINT;
    const aeRe = f32x4.sub(re(a), re(e));
    const aeIm = f32x4.sub(im(a), im(e));
    const bfRe = f32x4.mul(f32x4.sub(re(b), re(f)), rootHalf);
    const bfIm = f32x4.mul(f32x4.sub(im(b), im(f)), rootHalf);
    const gcRe = f32x4.sub(re(g), re(c));
    const cgIm = f32x4.sub(im(c), im(g));
    const hdRe = f32x4.mul(f32x4.sub(re(h), re(d)), rootHalf);
    const dhIm = f32x4.mul(f32x4.sub(im(d), im(h)), rootHalf);
    inline.always(
      putDft4(
        a,
        f32x4.add(re(a), re(e)),
        f32x4.add(im(a), im(e)),
        f32x4.add(re(b), re(f)),
        f32x4.add(im(b), im(f)),
        f32x4.add(re(c), re(g)),
        f32x4.add(im(c), im(g)),
        f32x4.add(re(d), re(h)),
        f32x4.add(im(d), im(h)),
      ),
    );
    // The odd bins: the differences, turned by 0, 1, 2 and 3 eighths of a circle.
    inline.always(
      putDft4(
        e,
        aeRe,
        aeIm,
        f32x4.add(bfRe, bfIm),
        f32x4.sub(bfIm, bfRe),
        cgIm,
        gcRe,
        f32x4.add(hdRe, dhIm),
        f32x4.sub(hdRe, dhIm),
      ),
    );
  }
}

/** Stores bins 0, 2, 1 and 3 of the four points a, b, c and d. */
function putDft4(
  to: usize,
  aRe: v128,
  aIm: v128,
  bRe: v128,
  bIm: v128,
  cRe: v128,
  cIm: v128,
  dRe: v128,
  dIm: v128,
): void {
  const acRe = f32x4.add(aRe, cRe);
  const acDiffRe = f32x4.sub(aRe, cRe);
  const bdRe = f32x4.add(bRe, dRe);
  const bdDiffRe = f32x4.sub(bRe, dRe);
  const acIm = f32x4.add(aIm, cIm);
  const acDiffIm = f32x4.sub(aIm, cIm);
  const bdIm = f32x4.add(bIm, dIm);
  const bdDiffIm = f32x4.sub(bIm, dIm);
  put(to, f32x4.add(acRe, bdRe), f32x4.add(acIm, bdIm));
  put(to + POINT, f32x4.sub(acRe, bdRe), f32x4.sub(acIm, bdIm));
  put(to + 2 * POINT, f32x4.add(acDiffRe, bdDiffIm), f32x4.sub(acDiffIm, bdDiffRe));
  put(to + 3 * POINT, f32x4.sub(acDiffRe, bdDiffIm), f32x4.add(acDiffIm, bdDiffRe));
}

/** Stores a point times the complex float at `factor`. */
export function putProduct(point: usize, real: v128, imaginary: v128, factor: usize): void {
  const cos = v128.load32_splat(factor);
  const sin = v128.load32_splat(factor, 4);
  put(
    point,
    f32x4.sub(f32x4.mul(real, cos), f32x4.mul(imaginary, sin)),
    f32x4.add(f32x4.mul(real, sin), f32x4.mul(imaginary, cos)),
  );
}

export function re(point: usize): v128 {
  return v128.load(point);
}

export function im(point: usize): v128 {
  return v128.load(point, 16);
}

export function put(point: usize, real: v128, imaginary: v128): void {
  v128.store(point, real);
  v128.store(point, imaginary, 16);
}

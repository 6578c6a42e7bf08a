import type { Samples } from '../records/samples.ts';

/** Under this share of the peak (0.2 dB) a mean is the burst's own, and is left as an instrument leaves it. */
const OFFSET_SHARE = 0.02;

/** A copy of a burst without its DC offset, if it has one. Samples that are not finite become the baseline. */
export function withoutOffset(samples: Samples): Float32Array {
  const copy = new Float32Array(samples);
  let sum = 0;
  let finite = 0;
  let peak = 0;
  for (let i = 0; i < copy.length; i++) {
    const size = Math.abs(copy[i]);
    if (!Number.isFinite(size)) continue;
    sum += copy[i];
    finite++;
    if (size > peak) peak = size;
  }
  const offset = Math.abs(sum) > OFFSET_SHARE * peak * finite ? sum / finite : 0;
  if (offset === 0 && finite === copy.length) return copy;
  for (let i = 0; i < copy.length; i++) {
    const centred = Math.fround(copy[i] - offset);
    copy[i] = Number.isFinite(centred) ? centred : 0;
  }
  return copy;
}

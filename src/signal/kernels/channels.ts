/** Frames at a time: few enough that every channel's pass over them finds them in the cache. */
const BLOCK_FRAMES = 64;

/**
 * Lays each channel of interleaved frames `pitch` bytes after the one before. It works on whole blocks of frames,
 * and on pairs of 16-bit channels, so input and output need room for the count and the channels rounded up.
 */
export function splitChannels(
  frames: usize,
  count: i32,
  channels: i32,
  sampleBytes: usize,
  to: usize,
  pitch: usize,
): void {
  const stride = sampleBytes * channels;
  for (let first = 0; first < count; first += BLOCK_FRAMES) {
    for (let column: usize = 0; column < stride; column += 4) {
      const from = frames + stride * first + column;
      const into = to + pitch * (column / sampleBytes) + sampleBytes * first;
      if (sampleBytes === 4) copyFloats(from, stride, into);
      else copyPairs(from, stride, into, pitch);
    }
  }
}

function copyFloats(from: usize, stride: usize, to: usize): void {
  for (const end = to + 4 * BLOCK_FRAMES; to < end; to += 16, from += 4 * stride) {
    v128.store(to, inline.always(gather(from, stride)));
  }
}

function copyPairs(from: usize, stride: usize, to: usize, pitch: usize): void {
  for (const end = to + 2 * BLOCK_FRAMES; to < end; to += 16, from += 8 * stride) {
    const early = inline.always(gather(from, stride));
    const late = inline.always(gather(from + 4 * stride, stride));
    v128.store(to, v128.shuffle<i16>(early, late, 0, 2, 4, 6, 8, 10, 12, 14));
    v128.store(to + pitch, v128.shuffle<i16>(early, late, 1, 3, 5, 7, 9, 11, 13, 15));
  }
}

/** Four bytes from each of four frames. */
function gather(from: usize, stride: usize): v128 {
  let lanes = v128.load32_zero(from);
  lanes = v128.load32_lane(from + stride, lanes, 1);
  lanes = v128.load32_lane(from + 2 * stride, lanes, 2);
  return v128.load32_lane(from + 3 * stride, lanes, 3);
}

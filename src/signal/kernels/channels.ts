/** Frames at a time: few enough that every channel's pass over them finds them in the cache. */
const BLOCK_FRAMES = 64;

/** Lays the channels of interleaved frames end to end. */
export function splitChannels(frames: usize, count: i32, channels: i32, isFloat: bool, to: usize): void {
  if (isFloat) split<u32>(frames, count, channels, to);
  else split<u16>(frames, count, channels, to);
}

function split<Sample>(frames: usize, count: i32, channels: i32, to: usize): void {
  const size = sizeof<Sample>();
  const stride = size * channels;
  for (let first = 0; first < count; first += BLOCK_FRAMES) {
    const bytes = size * min(BLOCK_FRAMES, count - first);
    for (let channel = 0; channel < channels; channel++) {
      let from = frames + stride * first + size * channel;
      let into = to + size * (channel * count + first);
      const end = into + bytes;
      for (; into + 16 <= end; into += 16, from += (16 / size) * stride) {
        v128.store(into, inline.always(gather<Sample>(from, stride)));
      }
      for (; into < end; into += size, from += stride) store<Sample>(into, load<Sample>(from));
    }
  }
}

function gather<Sample>(from: usize, stride: usize): v128 {
  let lanes = v128.load_splat<Sample>(from);
  lanes = v128.load_lane<Sample>(from + stride, lanes, 1);
  lanes = v128.load_lane<Sample>(from + 2 * stride, lanes, 2);
  lanes = v128.load_lane<Sample>(from + 3 * stride, lanes, 3);
  if (sizeof<Sample>() === 2) {
    lanes = v128.load16_lane(from + 4 * stride, lanes, 4);
    lanes = v128.load16_lane(from + 5 * stride, lanes, 5);
    lanes = v128.load16_lane(from + 6 * stride, lanes, 6);
    lanes = v128.load16_lane(from + 7 * stride, lanes, 7);
  }
  return lanes;
}

// The loops of a FLAC decoder that run for every sample. ../../daq/formats/flac.ts reads the headers between them.
// They fill the addresses from `from` up to `to`. Samples have 16 bits, so residuals and sums may wrap around.

/** A word loaded from any bit holds at least this many bits of the stream. */
const WORD_BITS: u64 = 57;

/**
 * Decodes Rice codes: a quotient in unary, then `parameter` low bits, with the sign folded into the lowest.
 * Gives the bit after them, which is past `endBit` if the stream is too short. It reads up to 8 bytes past that.
 */
export function riceCodes(stream: usize, bit: f64, endBit: f64, parameter: i32, from: usize, to: usize): f64 {
  let at = u64(bit);
  let zerosBefore: u64 = 0;
  while (from < to && at <= u64(endBit)) {
    let word = bswap(load<u64>(stream + usize(at >> 3))) << (at & 7);
    let used: u64 = 0;
    for (; from < to; from += 2) {
      const zeros = clz(word);
      const length = zeros + 1 + parameter;
      if (used + length > WORD_BITS) break;
      // The one that ends the quotient is read with the low bits, and stands for one of the zeros.
      const folded = u32((word >> (64 - length)) + ((zerosBefore + zeros - 1) << parameter));
      store<i16>(from, (folded >> 1) ^ -(folded & 1));
      word <<= length;
      used += length;
      zerosBefore = 0;
    }
    if (used === 0) {
      // With at most 30 low bits, a code that is longer than a word starts with more zeros than this.
      used = 16;
      zerosBefore += used;
    }
    at += used;
  }
  return f64(at);
}

/**
 * Adds to each residual its prediction from the samples before it. The 16-bit weights end at `weightsEnd`, with the
 * latest sample's. Eight zeros must precede them, as that many more samples may be read.
 */
export function addPredictions(from: usize, to: usize, weightsEnd: usize, order: u32, shift: i32): void {
  // Each sample waits for the one before it, and would wait longer for a vector. So the latest four are scalars.
  let x1: i32 = load<i16>(from - 2);
  let x2: i32 = load<i16>(from - 4);
  let x3: i32 = load<i16>(from - 6);
  let x4: i32 = load<i16>(from - 8);
  const weights = weightsEnd - 8;
  for (; from < to; from += 2) {
    let sums = i32x4.splat(0);
    for (let back: usize = 24; back < 2 * order + 16; back += 16) {
      sums = i32x4.add(sums, i32x4.dot_i16x8_s(v128.load(from - back), v128.load(weightsEnd - back)));
    }
    sums = i32x4.add(sums, v128.shuffle<i64>(sums, sums, 1, 0));
    let sum = i32x4.extract_lane(sums, 0) + i32x4.extract_lane(sums, 1);
    sum += x4 * load<i16>(weights) + x3 * load<i16>(weights, 2) + x2 * load<i16>(weights, 4);
    sum += x1 * load<i16>(weights, 6);
    x4 = x3;
    x3 = x2;
    x2 = x1;
    x1 = i16(load<i16>(from) + (sum >> shift));
    store<i16>(from, x1);
  }
}

/** For 0 to 3 zero bytes, the CRC of each byte followed by them. */
const CRCS = memory.data(4 * 256 * 2);
for (let byte = 0; byte < 256; byte++) {
  for (let bit = 0, crc = byte << 8; bit < 32; bit++) {
    crc = (crc << 1) ^ (crc & 0x8000 ? 0x8005 : 0);
    store<u16>(CRCS + 512 * (bit >> 3) + 2 * byte, crc);
  }
}

export function crc16(from: usize, to: usize): u32 {
  let crc: u32 = 0;
  for (; from + 4 <= to; from += 4) {
    const early = crcOf((crc >> 8) ^ load<u8>(from), 3) ^ crcOf((crc & 255) ^ load<u8>(from, 1), 2);
    crc = early ^ crcOf(load<u8>(from, 2), 1) ^ crcOf(load<u8>(from, 3), 0);
  }
  for (; from < to; from++) crc = ((crc & 255) << 8) ^ crcOf((crc >> 8) ^ load<u8>(from), 0);
  return crc;
}

function crcOf(byte: u32, zeros: u32): u32 {
  return load<u16>(CRCS + 512 * zeros + 2 * byte);
}

/**
 * FLAC (RFC 9639) as Vallen stores it: a whole stream for each record, one channel of 16 bits. The decoders on
 * npm start a WebAssembly instance for each stream, which makes them slower than the instrument.
 */
import { badInput } from '../recording.ts';

const FIXED_PREDICTORS = [[], [1], [2, -1], [3, -3, 1], [4, -6, 4, -1]];
const MAX_BLOCK = 65_536;
const SYNC = 0x7ffc;
const CRC16 = Uint16Array.from({ length: 256 }, (_, byte) => {
  let crc = byte << 8;
  for (let bit = 0; bit < 8; bit++) crc = (crc << 1) ^ (crc & 0x8000 ? 0x8005 : 0);
  return crc;
});

const block = new Int32Array(MAX_BLOCK);

export function decodeFlac(bytes: Uint8Array, count: number): Int16Array {
  const bits = new Bits(bytes);
  if (bits.read(16) !== 0x664c || bits.read(16) !== 0x6143) throw damaged('start');
  for (let last = 0; !last; ) {
    last = bits.read(8) >> 7;
    const length = bits.read(24);
    bits.at += 8 * length;
  }
  const samples = new Int16Array(count);
  for (let done = 0; done < count; ) {
    const start = bits.at >>> 3;
    const size = readFrameHeader(bits);
    if (size > count - done) throw damaged('length');
    readSubframe(bits, size);
    bits.at += -bits.at & 7;
    if (crc16(bytes, start, bits.at >>> 3) !== bits.read(16)) throw damaged('checksum');
    samples.set(block.subarray(0, size), done);
    done += size;
  }
  return samples;
}

function damaged(part: string): Error {
  return badInput(`its FLAC stream has a wrong ${part}`);
}

/** Gives the number of samples in the frame. */
function readFrameHeader(bits: Bits): number {
  if (bits.read(16) >> 1 !== SYNC) throw damaged('frame');
  const [sizeCode, rateCode, channels, depthCode] = [
    bits.read(4),
    bits.read(4),
    bits.read(4),
    bits.read(4) >> 1,
  ];
  if (sizeCode === 0 || channels !== 0 || (depthCode !== 0 && depthCode !== 4))
    throw damaged('sample format');
  // The frame's number is coded like UTF-8: its leading ones count its bytes.
  const numberBytes = Math.clz32(~bits.read(8) << 24);
  bits.at += 8 * Math.max(0, numberBytes - 1);
  let size = sizeCode === 1 ? 192 : sizeCode < 6 ? 144 << sizeCode : 1 << sizeCode;
  if (sizeCode === 6 || sizeCode === 7) size = bits.read(8 * (sizeCode - 5)) + 1;
  // Past the rate, which Vallen does not use, and a checksum that the frame's own covers.
  bits.at += (rateCode === 12 ? 8 : rateCode > 12 ? 16 : 0) + 8;
  return size;
}

function readSubframe(bits: Bits, size: number): void {
  const type = bits.read(7);
  const wasted = bits.read(1) ? bits.unary() + 1 : 0;
  const depth = 16 - wasted;
  const order = type >= 32 ? type - 31 : type - 8;
  if (depth < 1 || type > 63 || order > size) throw damaged('subframe');
  if (type === 0) {
    block.fill(bits.signed(depth), 0, size);
  } else if (type === 1) {
    for (let i = 0; i < size; i++) block[i] = bits.signed(depth);
  } else {
    for (let i = 0; i < order; i++) block[i] = bits.signed(depth);
    const precision = type >= 32 ? bits.read(4) + 1 : 0;
    const shift = type >= 32 ? bits.signed(5) : 0;
    const weights =
      type >= 32 ? Array.from({ length: order }, () => bits.signed(precision)) : FIXED_PREDICTORS[order];
    if (!weights || shift < 0) throw damaged('predictor');
    readResiduals(bits, size, order);
    predict(weights, shift, size, 16 + precision + Math.log2(order) <= 32);
  }
  if (wasted) for (let i = 0; i < size; i++) block[i] <<= wasted;
}

function readResiduals(bits: Bits, size: number, order: number): void {
  const parameterBits = 4 + bits.read(2);
  const partitions = 1 << bits.read(4);
  const length = size / partitions;
  if (parameterBits > 5 || !Number.isInteger(length) || length < order) throw damaged('partition');
  for (let from = order, to = length; to <= size; from = to, to += length) {
    const parameter = bits.read(parameterBits);
    if (parameter < (1 << parameterBits) - 1) {
      bits.rice(parameter, from, to);
    } else {
      const depth = bits.read(5);
      for (let i = from; i < to; i++) block[i] = bits.signed(depth);
    }
  }
}

function predict(weights: readonly number[], shift: number, size: number, fitsInt32: boolean): void {
  const order = weights.length;
  if (order <= 8 && fitsInt32 && size > 8) {
    // The usual orders, with weights and history in registers.
    const [w0 = 0, w1 = 0, w2 = 0, w3 = 0, w4 = 0, w5 = 0, w6 = 0, w7 = 0] = weights;
    let [x0 = 0, x1 = 0, x2 = 0, x3 = 0, x4 = 0, x5 = 0, x6 = 0, x7 = 0] = block.slice(0, order).reverse();
    const { imul } = Math;
    for (let i = order; i < size; i++) {
      const far = imul(w7, x7) + imul(w6, x6) + imul(w5, x5) + imul(w4, x4);
      const sum = far + imul(w3, x3) + imul(w2, x2) + imul(w1, x1) + imul(w0, x0);
      x7 = x6;
      x6 = x5;
      x5 = x4;
      x4 = x3;
      x3 = x2;
      x2 = x1;
      x1 = x0;
      x0 = (block[i] + (sum >> shift)) | 0;
      block[i] = x0;
    }
    return;
  }
  const scale = 2 ** -shift;
  for (let i = order; i < size; i++) {
    let sum = 0;
    for (let k = 0; k < order; k++) sum += weights[k] * block[i - 1 - k];
    block[i] += Math.floor(sum * scale);
  }
}

function crc16(bytes: Uint8Array, from: number, to: number): number {
  let crc = 0;
  for (let i = from; i < to; i++) crc = ((crc << 8) & 0xffff) ^ CRC16[(crc >> 8) ^ bytes[i]];
  return crc;
}

class Bits {
  /** Position in bits. */
  at = 0;
  readonly #bytes: Uint8Array;
  readonly #view: DataView;

  constructor(bytes: Uint8Array) {
    this.#bytes = bytes;
    this.#view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  read(count: number): number {
    if (this.at + count > 8 * this.#bytes.length) throw damaged('end');
    let value = 0;
    for (const end = this.at + count; this.at < end; this.at++) {
      value = (value << 1) | ((this.#bytes[this.at >>> 3] >> (~this.at & 7)) & 1);
    }
    return value;
  }

  signed(count: number): number {
    return (this.read(count) << (32 - count)) >> (32 - count);
  }

  unary(): number {
    let zeros = 0;
    while (!this.read(1)) zeros++;
    return zeros;
  }

  /** Rice codes: a quotient in unary, then `parameter` low bits, with the sign folded into the lowest. */
  rice(parameter: number, from: number, to: number): void {
    const view = this.#view;
    const lastWord = this.#bytes.length - 4;
    let at = this.at;
    for (let i = from; i < to; i++) {
      // A word from any bit holds at least 25 bits of the stream.
      const word = at >>> 3 <= lastWord ? view.getInt32(at >>> 3) << (at & 7) : 0;
      const zeros = Math.clz32(word);
      const length = zeros + 1 + parameter;
      let folded: number;
      if (length <= 25) {
        folded = (word >>> (32 - length)) + ((zeros - 1) << parameter);
        at += length;
      } else {
        this.at = at;
        folded = (this.unary() << parameter) | this.read(parameter);
        at = this.at;
      }
      block[i] = (folded >>> 1) ^ -(folded & 1);
    }
    this.at = at;
  }
}

/**
 * FLAC (RFC 9639) as Vallen stores it: a whole stream for each record, one channel of 16 bits. The decoders on
 * npm start a WebAssembly instance for each stream, which makes them slower than the instrument.
 */
import { int16sAt, kernels, Scratch } from '../../signal/wasm.ts';
import { badInput } from '../recording.ts';

const { riceCodes, addPredictions, crc16 } = kernels<{
  riceCodes(stream: number, bit: number, endBit: number, parameter: number, from: number, to: number): number;
  addPredictions(from: number, to: number, weightsEnd: number, order: number, shift: number): void;
  crc16(from: number, to: number): number;
}>();

const FIXED_PREDICTORS = [[], [1], [2, -1], [3, -3, 1], [4, -6, 4, -1]];
/** The highest order, and the zeros that the kernel needs before the weights. */
const WEIGHTS = 32 + 8;
const SYNC = 0x7ffc;
/** The kernels work on whole words and vectors, so they read a little beside their data. */
const MARGIN_BYTES = 16;

const input = new Scratch();
const output = new Scratch();
const weightsAddress = new Scratch().reserve(2 * WEIGHTS);

export function decodeFlac(bytes: Uint8Array, count: number): Int16Array {
  const address = output.reserve(MARGIN_BYTES + 2 * count) + MARGIN_BYTES;
  const bits = new Bits(bytes);
  const samples = int16sAt(address, count);
  if (bits.read(16) !== 0x664c || bits.read(16) !== 0x6143) throw damaged('start');
  for (let last = 0; !last; ) {
    last = bits.read(8) >> 7;
    const length = bits.read(24);
    bits.at += 8 * length;
  }
  for (let done = 0; done < count; ) {
    const start = bits.address;
    const size = readFrameHeader(bits);
    if (size > count - done) throw damaged('length');
    readSubframe(bits, samples.subarray(done, done + size));
    bits.at += -bits.at & 7;
    const end = bits.address;
    if (bits.read(16) !== crc16(start, end)) throw damaged('checksum');
    done += size;
  }
  return samples.slice();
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

function readSubframe(bits: Bits, block: Int16Array): void {
  const size = block.length;
  const type = bits.read(7);
  const wasted = bits.read(1) ? bits.unary() + 1 : 0;
  const depth = 16 - wasted;
  const order = type >= 32 ? type - 31 : type - 8;
  if (depth < 1 || type > 63 || order > size) throw damaged('subframe');
  if (type === 0) {
    block.fill(bits.signed(depth));
  } else if (type === 1) {
    for (let i = 0; i < size; i++) block[i] = bits.signed(depth);
  } else {
    for (let i = 0; i < order; i++) block[i] = bits.signed(depth);
    const precision = type >= 32 ? bits.read(4) + 1 : 0;
    const shift = type >= 32 ? bits.signed(5) : 0;
    const weights =
      type >= 32 ? Array.from({ length: order }, () => bits.signed(precision)) : FIXED_PREDICTORS[order];
    if (!weights || shift < 0) throw damaged('predictor');
    readResiduals(bits, block, order);
    predict(block, weights, shift);
  }
  if (wasted) for (let i = 0; i < size; i++) block[i] <<= wasted;
}

function predict({ byteOffset, byteLength }: Int16Array, weights: readonly number[], shift: number): void {
  const order = weights.length;
  int16sAt(weightsAddress, WEIGHTS)
    .fill(0)
    .set(weights.toReversed(), WEIGHTS - order);
  addPredictions(byteOffset + 2 * order, byteOffset + byteLength, weightsAddress + 2 * WEIGHTS, order, shift);
}

function readResiduals(bits: Bits, block: Int16Array, order: number): void {
  const size = block.length;
  const parameterBits = 4 + bits.read(2);
  const partitions = 1 << bits.read(4);
  const length = size / partitions;
  if (parameterBits > 5 || !Number.isInteger(length) || length < order) throw damaged('partition');
  for (let from = order, to = length; to <= size; from = to, to += length) {
    const parameter = bits.read(parameterBits);
    if (parameter < (1 << parameterBits) - 1) {
      bits.rice(parameter, block.byteOffset + 2 * from, block.byteOffset + 2 * to);
    } else {
      const depth = bits.read(5);
      for (let i = from; i < to; i++) block[i] = bits.signed(depth);
    }
  }
}

/** A stream, with its copy in the kernels' memory. */
class Bits {
  /** Position in bits. */
  at = 0;
  readonly #bytes: Uint8Array;
  readonly #copy: number;

  constructor(bytes: Uint8Array) {
    this.#bytes = bytes;
    input.reserve(bytes.length + MARGIN_BYTES);
    this.#copy = input.write(bytes);
  }

  /** Of the present byte in the copy. */
  get address(): number {
    return this.#copy + (this.at >>> 3);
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

  /** Decodes residuals to these addresses. If they pass the end of the stream, the next read says so. */
  rice(parameter: number, from: number, to: number): void {
    this.at = riceCodes(this.#copy, this.at, 8 * this.#bytes.length, parameter, from, to);
  }
}

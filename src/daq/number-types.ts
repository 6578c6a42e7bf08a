/** The ways in which files store numbers. */
import type { Samples } from '../records/samples.ts';
import { badInput } from './recording.ts';

export interface NumberType {
  kind: 'int' | 'uint' | 'float';
  bytes: number;
  bigEndian: boolean;
}

export const INT16: NumberType = { kind: 'int', bytes: 2, bigEndian: false };

export type Numbers = ArrayLike<number>;

type View = new (buffer: ArrayBufferLike, byteOffset: number, length: number) => Numbers;

const VIEWS: Partial<Record<string, View>> = {
  int1: Int8Array,
  int2: Int16Array,
  int4: Int32Array,
  uint1: Uint8Array,
  uint2: Uint16Array,
  uint4: Uint32Array,
  float4: Float32Array,
  float8: Float64Array,
};

/** The whole numbers' worth of `bytes`, which are shared where possible and never changed. */
export function decodeNumbers(bytes: Buffer, type: NumberType): Numbers {
  const count = Math.floor(bytes.length / type.bytes);
  const view = VIEWS[type.kind + type.bytes];
  if (!view) return type.kind === 'float' ? decodeHalves(bytes, type) : decodeOddIntegers(bytes, count, type);
  const swap = type.bigEndian && type.bytes > 1;
  if (!swap && bytes.byteOffset % type.bytes === 0) return new view(bytes.buffer, bytes.byteOffset, count);
  const copy = Buffer.allocUnsafeSlow(count * type.bytes);
  bytes.copy(copy);
  if (swap) copy[type.bytes === 2 ? 'swap16' : type.bytes === 4 ? 'swap32' : 'swap64']();
  return new view(copy.buffer, 0, count);
}

/** int16 where that holds every value of the type, else float32. */
export function toSamples(numbers: Numbers): Samples {
  if (numbers instanceof Int16Array || numbers instanceof Float32Array) return numbers;
  const narrow = numbers instanceof Int8Array || numbers instanceof Uint8Array;
  return narrow ? new Int16Array(numbers) : new Float32Array(numbers);
}

/** Integers of 3 and of 5 to 8 bytes, which have no typed array of numbers. */
function decodeOddIntegers(bytes: Buffer, count: number, type: NumberType): Numbers {
  const size = type.bytes;
  const values = size === 3 ? new Float32Array(count) : new Float64Array(count);
  const [top, step] = type.bigEndian ? [0, 1] : [size - 1, -1];
  const signShift = type.kind === 'int' ? 24 : 0;
  for (let i = 0, at = top; i < count; i++, at += size) {
    const high =
      (((bytes[at] << signShift) >> signShift) << 16) | (bytes[at + step] << 8) | bytes[at + 2 * step];
    let value = high;
    for (let k = 3; k < size; k++) value = value * 256 + bytes[at + k * step];
    values[i] = value;
  }
  return values;
}

/** IEEE 754 binary16: a sign, five bits of exponent and ten of fraction. */
function decodeHalves(bytes: Buffer, type: NumberType): Numbers {
  if (type.bytes !== 2)
    throw badInput(`floats of ${type.bytes} bytes are not supported. Save them as float64.`);
  return Float32Array.from(decodeNumbers(bytes, { ...type, kind: 'uint' }), (bits) => {
    const exponent = (bits >> 10) & 31;
    const fraction = bits & 1023;
    const sign = bits >> 15 ? -1 : 1;
    if (exponent === 31) return fraction ? Number.NaN : sign * Number.POSITIVE_INFINITY;
    return sign * (exponent ? (1024 + fraction) * 2 ** (exponent - 25) : fraction * 2 ** -24);
  });
}

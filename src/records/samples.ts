import type { Signal } from './generated.ts';

export type Samples = Int16Array | Float32Array;

/** The bytes of an array, for a `bytes` field. They are shared, not copied. */
export function bytesOf(array: ArrayBufferView): Buffer {
  return Buffer.from(array.buffer, array.byteOffset, array.byteLength);
}

export function float32Of(bytes: Uint8Array): Float32Array {
  const { buffer, byteOffset, byteLength } = aligned(bytes, 4);
  return new Float32Array(buffer, byteOffset, byteLength >> 2);
}

/** A signal's samples, in counts. */
export function samplesOf({ format, samples }: Signal): Samples {
  if (format === 'float32') return float32Of(samples);
  const { buffer, byteOffset, byteLength } = aligned(samples, 2);
  return new Int16Array(buffer, byteOffset, byteLength >> 1);
}

export function sampleCount({ format, samples }: Signal): number {
  return samples.length / (format === 'int16' ? 2 : 4);
}

/** The fields of a signal that hold these samples. */
export function packSamples(samples: Samples): Pick<Signal, 'format' | 'samples'> {
  return { format: samples instanceof Int16Array ? 'int16' : 'float32', samples: bytesOf(samples) };
}

function aligned(bytes: Uint8Array, alignment: number): Uint8Array {
  return bytes.byteOffset % alignment === 0 ? bytes : new Uint8Array(bytes);
}

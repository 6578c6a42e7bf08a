import type { Samples } from '../records/samples.ts';

/** A new array of these parts, which are all of one type, end to end. */
export function joinSamples(parts: readonly Samples[]): Samples {
  const length = parts.reduce((sum, part) => sum + part.length, 0);
  // Every byte is about to be written, so there is no need to clear them first.
  const { buffer } = Buffer.allocUnsafeSlow(length * parts[0].BYTES_PER_ELEMENT);
  const joined = parts[0] instanceof Int16Array ? new Int16Array(buffer) : new Float32Array(buffer);
  let offset = 0;
  for (const part of parts) {
    joined.set(part, offset);
    offset += part.length;
  }
  return joined;
}

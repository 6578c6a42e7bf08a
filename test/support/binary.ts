import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from './command-line.ts';

/** Bytes from texts, buffers, typed arrays and single bytes, nested in any way. */
export function bytes(...parts): Buffer {
  const one = (part) =>
    ArrayBuffer.isView(part)
      ? Buffer.from(part.buffer, part.byteOffset, part.byteLength)
      : Buffer.from(typeof part === 'number' ? [part] : part);
  return Buffer.concat(parts.flat(Number.POSITIVE_INFINITY).map(one));
}

export const i16 = (...values) => Int16Array.from(values);
export const u32 = (...values) => Uint32Array.from(values);
export const u64 = (...values) => BigUint64Array.from(values, BigInt);
export const f64 = (...values) => Float64Array.from(values);

export function saved(name: string, content: string | Buffer, folder = scratchFolder()) {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

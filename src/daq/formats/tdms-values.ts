import { type FileWindow, READ_BYTES } from '../file-window.ts';
import { decodeNumbers, type Numbers, type NumberType } from '../number-types.ts';
import type { Extent } from './tdms-segments.ts';

/** A channel's values, `size` at a time and fewer at the end, however small the pieces are that hold them. */
export function* valuesIn(
  file: FileWindow,
  extents: readonly Extent[],
  type: NumberType,
  size: number,
): Generator<Numbers> {
  const width = type.bytes;
  let left = countIn(extents);
  let target: Buffer = Buffer.alloc(0);
  let filled = 0;
  for (const { start, count, step, chunks, stride } of extents) {
    for (let chunk = 0, done = 0; chunk < chunks; ) {
      const wanted = Math.min(size, left) - filled;
      const some = Math.min(count - done, wanted, Math.ceil((4 * READ_BYTES) / step));
      // Several small chunks are fetched at once.
      const rows =
        some < count
          ? 1
          : Math.max(
              1,
              Math.min(chunks - chunk, Math.floor(wanted / count), Math.floor(READ_BYTES / stride)),
            );
      const source = file.at(
        start + chunk * stride + done * step,
        (rows - 1) * stride + (some - 1) * step + width,
      );
      if (filled === 0 && some === wanted && step === width) {
        target = source;
      } else {
        if (filled === 0) target = Buffer.allocUnsafeSlow(wanted * width);
        gather(source, target.subarray(filled * width), rows, stride, some, step, width);
      }
      filled += rows * some;
      done += some;
      if (done === count) [chunk, done] = [chunk + rows, 0];
      if (filled * width === target.length) {
        yield decodeNumbers(target, type);
        left -= filled;
        filled = 0;
      }
    }
  }
}

export function countIn(extents: readonly Extent[]): number {
  return extents.reduce((sum, { count, chunks }) => sum + count * chunks, 0);
}

function gather(
  source: Buffer,
  target: Buffer,
  rows: number,
  stride: number,
  count: number,
  step: number,
  width: number,
): void {
  const from = new DataView(source.buffer, source.byteOffset, source.length);
  const to = new DataView(target.buffer, target.byteOffset, target.length);
  for (let row = 0, out = 0; row < rows; row++) {
    let at = row * stride;
    if (step === width && count > 64) {
      out += source.copy(target, out, at, at + count * width);
      continue;
    }
    for (const end = out + count * width; out < end; out += width, at += step) {
      if (width === 2) to.setInt16(out, from.getInt16(at, true), true);
      else if (width === 1) target[out] = source[at];
      else for (let k = 0; k < width; k += 4) to.setInt32(out + k, from.getInt32(at + k, true), true);
    }
  }
}

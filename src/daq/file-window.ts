/** Files are read synchronously, which costs a fraction of a trip through the thread pool. */
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { badInput } from './recording.ts';

export const READ_BYTES = 1 << 20;
const FIRST_READ_BYTES = 4096;

/** Random access for formats of many small parts. It reads ahead for as long as the caller moves steadily on. */
export class FileWindow {
  readonly size: number;
  readonly #descriptor: number;
  #start = 0;
  #bytes = Buffer.alloc(0);

  constructor(path: string) {
    this.#descriptor = openSync(path, 'r');
    this.size = fstatSync(this.#descriptor).size;
  }

  /** The bytes stay valid after later calls. */
  at(position: number, length: number): Buffer {
    const offset = position - this.#start;
    if (offset >= 0 && offset + length <= this.#bytes.length)
      return this.#bytes.subarray(offset, offset + length);
    if (position + length > this.size)
      throw badInput(`it ends at byte ${this.size}, inside a part that it announces.`);
    const steady = offset >= 0 && offset < this.#bytes.length + 8 * FIRST_READ_BYTES;
    const ahead = steady && length < READ_BYTES / 8 ? Math.min(2 * this.#bytes.length, READ_BYTES) : 0;
    const bytes = Buffer.allocUnsafeSlow(
      Math.min(Math.max(length, ahead, FIRST_READ_BYTES), this.size - position),
    );
    this.readInto(bytes, position);
    this.#start = position;
    this.#bytes = bytes;
    return bytes.subarray(0, length);
  }

  /** Fewer than `length` bytes only at the end of the file. */
  upTo(position: number, length: number): Buffer {
    return position < this.size ? this.at(position, Math.min(length, this.size - position)) : Buffer.alloc(0);
  }

  readInto(bytes: Buffer, position: number): void {
    if (readSync(this.#descriptor, bytes, 0, bytes.length, position) < bytes.length) {
      throw badInput(`it shrank while it was read, near byte ${position}.`);
    }
  }

  close(): void {
    closeSync(this.#descriptor);
  }
}

export function withWindow<T>(path: string, use: (file: FileWindow) => T): T {
  const file = new FileWindow(path);
  try {
    return use(file);
  } finally {
    file.close();
  }
}

export function bytesAt(path: string, position: number, length: number): Buffer {
  return withWindow(path, (file) => file.upTo(position, length));
}

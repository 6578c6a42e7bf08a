/** Reading files piece by piece, so that memory does not grow with their size. */
import { pipeline, type Transform } from 'node:stream';
import { messageOf } from '../errors.ts';
import { FileWindow, READ_BYTES } from './file-window.ts';
import { badInput } from './recording.ts';

/** The bytes from `start` up to `end`, or up to the end of the file. */
export async function* fileBytes(
  path: string,
  start = 0,
  end = Number.POSITIVE_INFINITY,
): AsyncGenerator<Buffer> {
  const file = new FileWindow(path);
  try {
    for (let at = start; at < Math.min(end, file.size); at += READ_BYTES)
      yield file.upTo(at, Math.min(READ_BYTES, end - at));
  } finally {
    file.close();
  }
}

export async function* inflated(
  deflated: AsyncIterable<Buffer>,
  createInflater: (options: { chunkSize: number }) => Transform,
  name: string,
): AsyncGenerator<Buffer> {
  try {
    yield* pipeline(deflated, createInflater({ chunkSize: READ_BYTES / 4 }), () => {});
  } catch (error) {
    throw badInput(`${name} is damaged (${messageOf(error)}). Copy or save the file again.`);
  }
}

/** Hands out a stream in pieces of any size, and copies only those that span its chunks. */
export class ByteReader {
  /** Bytes taken or skipped so far. */
  position = 0;
  readonly #chunks: AsyncIterator<Buffer>;
  #rest: Buffer = Buffer.alloc(0);

  constructor(chunks: AsyncIterable<Buffer>) {
    this.#chunks = chunks[Symbol.asyncIterator]();
  }

  /** Fewer than `length` bytes only at the end of the stream. */
  async take(length: number): Promise<Buffer> {
    const parts: Buffer[] = [];
    await this.#pass(length, parts);
    return parts.length === 1 ? parts[0] : Buffer.concat(parts);
  }

  async takeAll(length: number): Promise<Buffer> {
    const bytes = await this.take(length);
    if (bytes.length < length)
      throw badInput('a part of it ends sooner than its header states. Copy or save it again.');
    return bytes;
  }

  skip(length: number): Promise<void> {
    return this.#pass(length);
  }

  async #pass(length: number, kept?: Buffer[]): Promise<void> {
    for (const end = this.position + length; this.position < end; ) {
      if (this.#rest.length === 0) {
        const next = await this.#chunks.next();
        if (next.done) return;
        this.#rest = next.value;
      }
      const part = this.#rest.subarray(0, end - this.position);
      this.#rest = this.#rest.subarray(part.length);
      this.position += part.length;
      kept?.push(part);
    }
  }

  async close(): Promise<void> {
    await this.#chunks.return?.();
  }
}

/** MATLAB's level 5 format (versions 5 to 7): tagged elements, each of which may be deflated. */
import { stat } from 'node:fs/promises';
import { createInflate } from 'node:zlib';
import type { Reporter } from '../../reporter.ts';
import { ByteReader, fileBytes, inflated } from '../bytes.ts';
import { bytesAt, READ_BYTES } from '../file-window.ts';
import { decodeNumbers, type Numbers } from '../number-types.ts';
import { badInput } from '../recording.ts';
import { MATRIX, type Stored, UTF8, Walk } from './mat5-walk.ts';
import { listArray, textsOfCodes, unreadObject } from './matlab-lists.ts';
import { MAX_VARIABLES, type StoredArray, sizeOf, type Variables } from './variables.ts';

const HEADER_BYTES = 128;
const COMPRESSED = 15;

export async function listMat5(path: string, bigEndian: boolean, reporter: Reporter): Promise<Variables> {
  const variables = new Map<string, () => Promise<StoredArray>>();
  const { size } = await stat(path);
  for (let at = HEADER_BYTES; at < size; ) {
    const tag = bytesAt(path, at, 8);
    const [code, length = size] = Array.from(decodeNumbers(tag, { kind: 'uint', bytes: 4, bigEndian }));
    const [start, end] = [at, at + 8 + length];
    if (end > size || (code !== MATRIX && code !== COMPRESSED)) {
      const problem = `it is cut short or damaged in the variable at byte ${at}.`;
      if (variables.size === 0) throw badInput(`${problem} Copy or save it again.`);
      reporter.warn(`${problem} Those before it are read.`);
      break;
    }
    const bytes = (): AsyncIterable<Buffer> =>
      code === MATRIX
        ? fileBytes(path, start, end)
        : inflated(fileBytes(path, start + 8, end), createInflate, `the variable at byte ${start}`);
    const walk = new Walk(new ByteReader(bytes()), bigEndian);
    await walk.matrix('', false, 0).finally(() => walk.reader.close());
    for (const [name, leaves] of walk.found) variables.set(name, async () => arrayOf(leaves, bytes));
    for (const name of walk.objects) variables.set(name, () => Promise.reject(unreadObject(name)));
    if (variables.size > MAX_VARIABLES) throw badInput(`it is past the limit of ${MAX_VARIABLES} variables.`);
    at = end;
  }
  return variables;
}

function arrayOf(leaves: Stored[], bytes: () => AsyncIterable<Buffer>): StoredArray {
  const large = leaves.reduce((sum, leaf) => sum + leaf.bytes, 0) > READ_BYTES;
  /** Reads on after the last value so that zlib verifies its checksum, but not past a large array for a small one. */
  async function* read(spans: Iterable<[position: number, length: number]>): AsyncGenerator<Buffer> {
    const reader = new ByteReader(bytes());
    try {
      for (const [position, length] of spans) {
        await reader.skip(position - reader.position);
        yield await reader.takeAll(length);
      }
      await reader.skip(large ? Number.POSITIVE_INFINITY : READ_BYTES);
    } finally {
      await reader.close();
    }
  }
  async function* wholeLeaves(): AsyncGenerator<Numbers> {
    let i = 0;
    for await (const piece of read(leaves.map(({ position, bytes }) => [position, bytes]))) {
      const { code, type } = leaves[i++];
      yield code === UTF8
        ? Array.from(`${piece}`.split(''), (letter) => letter.charCodeAt(0))
        : decodeNumbers(piece, type);
    }
  }
  const [{ shape, floats, text, type, position, listed }] = leaves;
  if (listed) return listArray(leaves, wholeLeaves);
  return {
    shape: text ? [shape[0]] : shape,
    columnMajor: true,
    floats,
    texts: text ? () => textsOfCodes(wholeLeaves(), leaves) : undefined,
    async *pieces(count, from = 0, to = sizeOf({ shape })) {
      function* spans(): Generator<[number, number]> {
        for (let at = from; at < to; at += count)
          yield [position + at * type.bytes, Math.min(count, to - at) * type.bytes];
      }
      for await (const piece of read(spans())) yield decodeNumbers(piece, type);
    },
  };
}

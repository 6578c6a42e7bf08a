/** The records of a matrix, in a wanted order. */
import type { Samples } from '../../records/samples.ts';
import { MAX_CHUNK_BYTES } from '../../records/stream.ts';
import { toSamples } from '../number-types.ts';
import { badInput } from '../recording.ts';
import type { StoredArray } from './variables.ts';

/** `count` records or channels of `length` samples. */
export interface Matrix {
  array: StoredArray;
  count: number;
  length: number;
  /** Whether storage holds a sample of each in turn, and not one after another. */
  interleaved: boolean;
}

export type Rows = () => AsyncGenerator<[row: number, samples: Samples]>;

const PIECE_SAMPLES = MAX_CHUNK_BYTES / 2;
const MAX_HELD_SAMPLES = 2 ** 28;

export function rowsOf(matrix: Matrix, order?: Uint32Array): Rows {
  if (!order && !matrix.interleaved) return () => storedRows(matrix);
  if (matrix.count * matrix.length > MAX_HELD_SAMPLES) {
    throw badInput(
      `over ${MAX_HELD_SAMPLES} samples can only be read as a stream. Store the records one after another, in order of time.`,
    );
  }
  // Rows that are not stored in the order in which they are wanted have to be held in memory.
  return async function* () {
    const rows: Samples[] = [];
    for await (const [, samples] of matrix.interleaved ? transposedRows(matrix) : storedRows(matrix))
      rows.push(samples);
    for (const row of order ?? rows.keys()) yield [row, rows[row]];
  };
}

async function* storedRows({ array, length }: Matrix): ReturnType<Rows> {
  let row = 0;
  for await (const piece of array.vectors?.() ?? array.pieces(Math.ceil(PIECE_SAMPLES / length) * length)) {
    const samples = toSamples(piece);
    if (array.vectors) yield [row++, samples];
    else for (let at = 0; at < samples.length; at += length) yield [row++, samples.subarray(at, at + length)];
  }
}

async function* transposedRows({ array, count, length }: Matrix): ReturnType<Rows> {
  let all: Samples | undefined;
  let done = 0;
  // A band of columns at a time, so that both the reads and the writes stay in the processor's cache.
  for await (const piece of array.pieces(Math.max(32, Math.floor(PIECE_SAMPLES / count)) * count)) {
    const band = toSamples(piece);
    all ??= new (band instanceof Int16Array ? Int16Array : Float32Array)(count * length);
    transpose(band, count, all.subarray(done), length);
    done += band.length / count;
  }
  for (let row = 0; all && row < count; row++) yield [row, all.subarray(row * length, (row + 1) * length)];
}

/** Copies the `count` interleaved rows of a band to places `length` apart. */
function transpose(band: Samples, count: number, rows: Samples, length: number): void {
  const end = band.length;
  for (let row = 0; row < count; row++) {
    for (let from = row, to = row * length; from < end; from += count) rows[to++] = band[from];
  }
}

/** The rows by time, or nothing if they are in order already. */
export function orderByTime(timeS: (row: number) => number, count: number): Uint32Array | undefined {
  let sorted = true;
  for (let row = 0; row < count; row++) {
    if (!Number.isFinite(timeS(row)))
      throw badInput(`time_s[${row}] is ${timeS(row)}. Give every record a time.`);
    if (row > 0 && timeS(row) < timeS(row - 1)) sorted = false;
  }
  if (sorted) return undefined;
  return Uint32Array.from({ length: count }, (_, row) => row).sort((a, b) => timeS(a) - timeS(b) || a - b);
}

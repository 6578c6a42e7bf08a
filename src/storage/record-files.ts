/** Files of records: JSON lines and CSV for people, and Avro containers, which keep the bulk arrays. */
import { once } from 'node:events';
import { createReadStream, createWriteStream } from 'node:fs';
import { open } from 'node:fs/promises';
import { extname } from 'node:path';
import { type Duplex, PassThrough } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import avro from 'avsc';
import { stringify } from 'csv-stringify';
import { CrackleError, messageOf } from '../errors.ts';
import { avroType } from '../records/avro-types.ts';
import type { AnyRecord } from '../records/generated.ts';
import type { Kind, RecordOf } from '../records/stream.ts';
import { columnsOf, withoutBulk } from '../records/without-bulk.ts';

export interface RecordFile<Row = AnyRecord> {
  write(rows: readonly Row[]): Promise<void>;
  close(): Promise<void>;
}

/** How the rows of a file are laid out. They are records of one kind, or the rows of a table. */
export interface RowLayout<Row> {
  /** Of CSV. */
  readonly columns: readonly string[];
  /** What JSON and CSV show of a row. */
  shown(row: Row): object;
  readonly avro: avro.Type;
  /** A row as a value of that type. */
  whole(row: Row): object;
}

interface Format {
  encoder<Row>(layout: RowLayout<Row>): Duplex;
  items<Row>(rows: readonly Row[], layout: RowLayout<Row>): readonly unknown[];
}

const FILE_BUFFER_BYTES = 1024 * 1024;

// Avro asks for 16 arbitrary bytes between blocks. Fixed ones make the same run give the same file.
const SYNC_MARKER = Buffer.from('7c1e5ab3d9408f26e1b7c05d93a4f268', 'hex');

const FORMATS: Record<string, Format> = {
  '.jsonl': {
    encoder: () => new PassThrough({ highWaterMark: FILE_BUFFER_BYTES }),
    items: (rows, { shown }) => [rows.map((row) => `${JSON.stringify(shown(row))}\n`).join('')],
  },
  '.csv': {
    encoder: ({ columns }) =>
      stringify({
        header: true,
        columns,
        // A name such as =1+1 stays text in a spreadsheet, and a negative number stays a number.
        escape_formulas: true,
        cast: { boolean: String },
      }),
    items: (rows, { shown }) => rows.map(shown),
  },
  '.avro': {
    encoder: (layout) =>
      new avro.streams.BlockEncoder(layout.avro, {
        blockSize: FILE_BUFFER_BYTES,
        syncMarker: SYNC_MARKER,
        writeHeader: 'always',
      }),
    items: (rows, { whole }) => rows.map(whole),
  },
};

export function layoutOfKind(kind: Kind): RowLayout<AnyRecord> {
  return { columns: columnsOf(kind), shown: withoutBulk, avro: avroType(kind), whole: (record) => record };
}

export function createRecordFile(path: string, kind: Kind): RecordFile {
  return createRowFile(path, layoutOfKind(kind));
}

/** Creates a .jsonl, .csv or .avro file. */
export function createRowFile<Row>(path: string, layout: RowLayout<Row>): RecordFile<Row> {
  const format = FORMATS[extname(path).toLowerCase()];
  const encoder = format.encoder(layout);
  const written = pipeline(encoder, createWriteStream(path, { highWaterMark: FILE_BUFFER_BYTES }));
  // A failure is thrown by the next write or by close.
  written.catch(() => {});
  return {
    async write(rows) {
      if (encoder.destroyed) await written;
      for (const item of format.items(rows, layout)) encoder.write(item);
      if (encoder.writableNeedDrain) await once(encoder, 'drain');
    },
    close() {
      encoder.end();
      return written;
    },
  };
}

/** Reads an Avro container of one kind of record, also one that an earlier version wrote. */
export async function* readRecordFile<K extends Kind>(path: string, kind: K): AsyncGenerator<RecordOf<K>> {
  try {
    await checkWhole(path);
    const decoder = new avro.streams.BlockDecoder({ readerSchema: avroType(kind) });
    pipeline(createReadStream(path, { highWaterMark: FILE_BUFFER_BYTES }), decoder).catch(() => {});
    yield* decoder;
  } catch (cause) {
    throw new CrackleError(
      'input',
      `${path} is not a whole Avro file of ${kind} records: ${messageOf(cause)}.`,
      {
        cause,
      },
    );
  }
}

/** avsc reads a cut file without an error. A whole one ends with the marker that ends its header. */
async function checkWhole(path: string): Promise<void> {
  const header = avro.extractFileHeader(path) as unknown as { sync: Buffer } | null;
  if (!header) throw new Error('it has no Avro header');
  const file = await open(path);
  try {
    const { size } = await file.stat();
    const { length } = header.sync;
    const { buffer } = await file.read({ buffer: Buffer.alloc(length), position: size - length });
    if (!buffer.equals(header.sync)) throw new Error(`it is cut off at byte ${size}`);
  } finally {
    await file.close();
  }
}

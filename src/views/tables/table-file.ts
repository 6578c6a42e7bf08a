/** Writes a table in the format that a file's extension names, in memory that does not grow with the rows. */
import { extname } from 'node:path';
import { CrackleError } from '../../errors.ts';
import { createRowFile } from '../../storage/record-files.ts';
import { writeParquet } from './parquet.ts';
import type { Table } from './table.ts';

type Writer = <Row>(path: string, table: Table<Row>, batches: AsyncIterable<readonly Row[]>) => Promise<void>;

const writeRows: Writer = async (path, { layout }, batches) => {
  const file = createRowFile(path, layout);
  try {
    for await (const rows of batches) await file.write(rows);
  } finally {
    await file.close();
  }
};

const WRITERS: Record<string, Writer> = {
  '.jsonl': writeRows,
  '.csv': writeRows,
  '.avro': writeRows,
  '.parquet': writeParquet,
  '.xlsx': async (...args) => (await import('./xlsx.ts')).writeXlsx(...args),
};

export function writerFor(path: string): Writer {
  const writer = WRITERS[extname(path).toLowerCase()];
  if (writer) return writer;
  throw new CrackleError('usage', `${path} must end in one of: ${Object.keys(WRITERS).join(', ')}.`);
}

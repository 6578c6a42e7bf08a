import { createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { writeXlsxStream } from 'hucre/xlsx';
import { isoTimeUs } from '../../records/event-time.ts';
import { type Columns, DATE } from '../history/columns.ts';
import type { Fields, Table } from './table.ts';

type Cell = string | number | boolean | null;

const DAY_US = 86_400e6;
/** Excel's number for 1 January 1970. */
const EPOCH_DAY = 25_569;
/** Left to itself, Excel shows a date as a number, and a time in microseconds as 1.78E+15. */
const NUMBER_FORMATS: Columns = { [DATE]: 'yyyy-mm-dd hh:mm:ss.000', BIGINT: '0' };

/** Past Excel's 1,048,576 rows the library begins a further sheet, with the header again. It writes no formulas. */
export async function writeXlsx<Row>(
  path: string,
  { layout, types, paths, typed }: Table<Row>,
  batches: AsyncIterable<readonly Row[]>,
): Promise<void> {
  const readers = paths.map((one) => readerOf(one.split('.'), types[one] === DATE));
  async function* cells(): AsyncGenerator<Cell[]> {
    for await (const rows of batches)
      for (const fields of rows.map(typed)) yield readers.map((read) => read(fields));
  }
  const columns = paths.map((header) => {
    const numFmt = NUMBER_FORMATS[types[header]];
    return { header, numFmt, width: Math.max(header.length + 2, numFmt ? 23 : 10) };
  });
  const name = layout.avro.name?.split('.').at(-1) ?? 'Sheet';
  await pipeline(
    writeXlsxStream(cells(), { name, columns, freezePane: { rows: 1 } }),
    createWriteStream(path),
  );
}

function readerOf([name, ...inner]: readonly string[], isDate: boolean): (fields: Fields) => Cell {
  if (isDate) return (fields) => dayOf(fields[name] as string | null);
  return (fields) => cellOf(inner.reduce((outer, key) => (outer as Fields | null)?.[key], fields[name]));
}

function dayOf(time: string | null): Cell {
  const timeUs = time === null ? undefined : isoTimeUs(time);
  return timeUs === undefined ? null : EPOCH_DAY + timeUs / DAY_US;
}

/** Lists and maps become JSON, as in CSV. */
function cellOf(value: unknown): Cell {
  if (value === null || value === undefined) return null;
  if (typeof value === 'object') return cellOf(JSON.stringify(value));
  if (typeof value !== 'string') return value as Cell;
  // Excel reads _x0100_ as a character, unless its underscore is written in that way too.
  return value.replace(/_(?=x[\da-f]{4}_)/gi, '_x005F_');
}

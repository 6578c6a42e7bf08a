import { stat } from 'node:fs/promises';
import { parse } from 'csv-parse/sync';
import { messageOf } from '../../errors.ts';
import { READ_BYTES } from '../file-window.ts';
import { badInput } from '../recording.ts';
import { cellsOf, dialectOf, numberOf } from './dialect.ts';
import { firstLines } from './lines.ts';

export interface Table {
  /** All but the blank ones, titles included. Cells are trimmed, and lines count from 1. */
  rows: { line: number; cells: string[] }[];
  /** A cell as a number, by the table's decimal mark: NaN if it is empty, and nothing if it is text. */
  numberOf(cell: string): number | undefined;
}

const MAX_TABLE_BYTES = 64 * READ_BYTES;

/** A small table as people save it, with any of the usual separators and decimal marks. */
export async function readTable(path: string): Promise<Table> {
  if ((await stat(path)).size > MAX_TABLE_BYTES)
    throw badInput(`${path} is past the limit of 64 MiB for a table.`);
  try {
    const lines = firstLines(path, MAX_TABLE_BYTES);
    const dialect = dialectOf(lines);
    const rows: Table['rows'] = [];
    const add = (cells: string[], line: number): null => {
      if (cells.some((cell) => cell.trim())) rows.push({ line, cells: cells.map((cell) => cell.trim()) });
      return null;
    };
    if (dialect.separator === ' ') {
      for (const [i, line] of lines.entries()) add(cellsOf(line, dialect), i + 1);
    } else {
      const lenient = { relax_quotes: true, relax_column_count: true };
      parse(lines.join('\n'), {
        ...lenient,
        delimiter: dialect.separator,
        on_record: (cells, at) => add(cells, at.lines),
      });
    }
    return { rows, numberOf: (cell) => numberOf(cell, dialect) };
  } catch (error) {
    throw badInput(`${path}: ${messageOf(error)}`);
  }
}

/** Reads a table that gives labels to assets, sensors and ranges of time. */
import { epochUsOf } from '../../daq/dates.ts';
import { readTable, type Table } from '../../daq/text/table.ts';
import { CrackleError } from '../../errors.ts';
import { isoTimeUs } from '../../records/event-time.ts';

/** A date, or a time from the start of the recording. */
export interface Moment {
  readonly us: number;
  readonly isDate: boolean;
}

/** What a row leaves empty does not narrow it. */
export interface LabelRow {
  readonly line: number;
  readonly label: string;
  readonly asset?: string;
  readonly sensor?: string;
  readonly from?: Moment;
  readonly to?: Moment;
}

/** Each event is compared with every row of its asset. */
const MAX_ROWS = 20_000;

const UNIT_US: Record<string, number> = {
  us: 1,
  µs: 1,
  μs: 1,
  ms: 1e3,
  s: 1e6,
  sec: 1e6,
  seconds: 1e6,
  min: 6e7,
  h: 3.6e9,
};
const UNIT = `(?: ?time)?(?: (${Object.keys(UNIT_US).join('|')}))?`;
const HEADINGS = {
  label: /^(label|class)$/,
  asset: /^(asset|recording|file ?(name)?|specimen)$/,
  sensor: /^(sensor|channel)( (id|name|no|number))?$/,
  from: new RegExp(`^(?:from|start|begin)${UNIT}$`),
  to: new RegExp(`^(?:to|end|until|stop)${UNIT}$`),
};

/** The labels are in the column that has the task's name, so that one table can serve several tasks, or else in `label`. */
export async function readLabelRows(path: string, task: string): Promise<LabelRow[]> {
  const { rows, numberOf } = await readTable(path);
  const refuse = (problem: string): CrackleError => new CrackleError('input', `${path}: ${problem}`);
  const top = rows.findIndex(({ cells }) => columnsOf(cells, task));
  const columns = top >= 0 && columnsOf(rows[top].cells, task);
  if (!columns) {
    throw refuse(
      `no row has the headings of a label table: "label" or "${task}", and any of asset, sensor, from and to.`,
    );
  }
  if (rows.length > MAX_ROWS)
    throw refuse(`it is past the limit of ${MAX_ROWS} rows. Join rows into ranges of time.`);

  const headings = rows[top].cells.map(plain);
  const spellings = new Map<string, string>();
  const labelled = rows.slice(top + 1).flatMap(({ line, cells }): LabelRow[] => {
    const cell = (column: number): string | undefined =>
      cells[column] === '*' ? undefined : cells[column] || undefined;
    const moment = (side: 'from' | 'to'): Moment | undefined => {
      const text = cell(columns[side]);
      if (text === undefined) return undefined;
      const read = momentOf(
        text,
        UNIT_US[headings[columns[side]].match(HEADINGS[side])?.[1] ?? 's'],
        numberOf,
      );
      if (read) return read;
      throw refuse(
        `line ${line}: "${text}" is no time. Give seconds from the start of the recording, or a date such as 2026-03-01 14:30:00.`,
      );
    };
    if (cells.slice(headings.length).some(Boolean))
      throw refuse(`line ${line} has more cells than there are headings.`);
    const text = cell(columns.label);
    if (text === undefined || String(cells.map(plain)) === String(headings)) return [];
    const [from, to] = [moment('from'), moment('to')];
    if (from && from.isDate === to?.isDate && to.us <= from.us)
      throw refuse(`line ${line} ends before it starts.`);
    const label = spellings.get(text.toLowerCase()) ?? text;
    spellings.set(text.toLowerCase(), label);
    // A column of numbers with empty cells is often saved as floats.
    const sensor = cell(columns.sensor)?.replace(/^(\d+)[.,]0$/, '$1');
    return [{ line, label, asset: cell(columns.asset), sensor, from, to }];
  });
  if (labelled.length === 0) throw refuse('no row has a label.');
  return labelled;
}

function plain(heading: string): string {
  return heading
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, ' ')
    .trim();
}

/** Where each column is, -1 if nowhere; nothing unless these cells are the headings. */
function columnsOf(
  cells: readonly string[],
  task: string,
): Record<keyof typeof HEADINGS, number> | undefined {
  const headings = cells.map(plain);
  const [generic, asset, sensor, from, to] = Object.values(HEADINGS).map((pattern) =>
    headings.findIndex((heading) => pattern.test(heading)),
  );
  const label = headings.includes(plain(task)) ? headings.indexOf(plain(task)) : generic;
  return label >= 0 && Math.max(asset, sensor, from, to) >= 0
    ? { label, asset, sensor, from, to }
    : undefined;
}

function momentOf(text: string, unitUs: number, numberOf: Table['numberOf']): Moment | undefined {
  const count = numberOf(text);
  if (count !== undefined) return count >= 0 ? { us: Math.round(count * unitUs), isDate: false } : undefined;
  const us = isoTimeUs(inIsoOrder(text)) ?? (/[a-z]{3}/i.test(text) ? epochUsOf(text) : undefined);
  return us === undefined ? undefined : { us, isDate: true };
}

/** A spreadsheet saves dates in its own order. 01/02/2026 may be in January or February, and stays as it is. */
function inIsoOrder(text: string): string {
  return text
    .replace(/^(\d+)([./])(\d\d?)\2(\d+)\s*(\d(?=:))?/, (whole, a, mark, b, c, hour) => {
      const isDayFirst = mark === '.' || Number(a) > 12 || Number(a) === Number(b);
      if (!isDayFirst && Number(b) <= 12) return whole;
      const [year, month, day] = a.length === 4 ? [a, b, c] : isDayFirst ? [c, b, a] : [c, a, b];
      return `${year}-${month.padStart(2, '0')}-${day.padStart(2, '0')} ${hour?.padStart(2, '0') ?? ''}`;
    })
    .trim();
}

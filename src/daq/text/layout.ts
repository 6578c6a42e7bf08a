/** Where the numbers are in a text file, and what the lines above them say. */
import { NotARecording } from '../recording.ts';
import { newtonsIn, secondsIn, voltsIn } from '../units.ts';
import { cellsOf, type Dialect, dialectOf, isBlank, numberOf } from './dialect.ts';

export interface Column {
  /** Its place among a row's cells. */
  cell: number;
  /** Empty without a heading. */
  name: string;
  unit?: string;
}

export interface Layout {
  dialect: Dialect;
  /** The index of the first line of numbers. */
  firstLine: number;
  /** The most cells that a row may have. */
  width: number;
  columns: Column[];
  textColumns: Column[];
  /** The cells of the lines above the numbers, and of those beside them in a Tektronix file. */
  notes: string[][];
  /** The digits that end each row, where all rows have as many. A last row with fewer was cut. */
  closingDigits?: number;
}

const SAMPLE_ROWS = 21;
const MAX_HEADER_LINES = 1000;
/** Tektronix writes its settings into three columns beside the first samples. */
const SIDE_NOTE_CELLS = 3;

export const isComment = (line: string): boolean => /^\s*"?(#(?!n\/a)|%|\/\/)/i.test(line);

export function layoutOf(lines: readonly string[]): Layout {
  const none = (): Error => new NotARecording('it holds no columns of numbers.', { sure: true });
  if (lines.slice(0, MAX_HEADER_LINES).some((line) => line.includes('\0'))) {
    throw new NotARecording(
      'it is neither UTF-8 nor UTF-16 text. If it is raw binary, give --sample-format.',
    );
  }
  const dialect = dialectOf(lines);
  const isNumber = (cell = ''): boolean => Number.isFinite(numberOf(cell, dialect));
  const isText = (cell = ''): boolean => numberOf(cell, dialect) === undefined;
  const sample = sampleOf(lines).map((line) => cellsOf(line, dialect));
  const rows = sample.filter((cells) => cells.some(isNumber));
  if (2 * rows.length <= sample.length) throw none();
  const places = Array.from({ length: Math.max(...rows.map((cells) => cells.length)) }, (_, cell) => cell);
  const most = (cell: number, holds: (text?: string) => boolean): boolean =>
    2 * rows.filter((cells) => holds(cells[cell])).length > rows.length;
  const worded = places.filter((cell) => most(cell, isText));
  const numeric = places.filter(
    (cell) => !worded.includes(cell) && rows.some((cells) => isNumber(cells[cell])),
  );
  if (numeric.length === 0) throw none();

  const sideNotes = numeric[0] >= SIDE_NOTE_CELLS && worded.every((cell) => cell > numeric[0]);
  const isRow = (line: string): boolean => {
    if (isBlank(line) || isComment(line)) return false;
    const cells = cellsOf(line, dialect);
    const before = sideNotes ? [] : places.slice(0, numeric[0]).filter((cell) => !worded.includes(cell));
    return (
      cells.length > numeric[numeric.length - 1] &&
      cells[numeric[0]] !== '' &&
      ![...before, ...numeric].some((cell) => isText(cells[cell]))
    );
  };
  const firstLine = lines.slice(0, MAX_HEADER_LINES).findIndex(isRow);
  if (firstLine < 0) throw none();

  const above = lines.slice(0, firstLine).filter((line) => !isBlank(line));
  const headings = above.map((line) => cellsOf(line.replace(/^\s*[#%]+\s*/, ''), dialect));
  // A single column's heading may hold spaces.
  const named =
    dialect.separator === ' ' && places.length === 1
      ? above.map((line) => [line.replace(/^\s*[#%]+|"/g, '').trim()])
      : headings;
  const describe = describer(named, numeric, dialect);
  const beside = sideNotes
    ? lines.slice(firstLine, firstLine + 50).map((line) => cellsOf(line, dialect).slice(0, SIDE_NOTE_CELLS))
    : [];
  const endings = new Set(rows.slice(0, -1).map((cells) => closingDigitsOf(cells.at(-1) ?? '')));
  return {
    dialect,
    firstLine,
    width: Math.max(places.length, named.at(-1)?.length ?? 0),
    columns: numeric.map(describe),
    textColumns: worded.map(describe),
    notes: [...headings, ...beside],
    closingDigits: endings.size === 1 && rows.length > 8 ? [...endings][0] : undefined,
  };
}

/** Characters from a row's last decimal mark to its end. */
export function closingDigitsOf(text: string): number {
  return /[.,][\de+-]*$/i.exec(text.slice(-40).trim())?.[0].length ?? 0;
}

/** Rows from the later half of the lines, which is past any header. */
function sampleOf(lines: readonly string[]): string[] {
  const rows = lines.filter((line) => !isBlank(line) && !isComment(line));
  const step = Math.ceil(rows.length / 2 / SAMPLE_ROWS);
  return rows.slice(rows.length >> 1).filter((_, i) => i % step === 0);
}

/** Names come from the last full row of headings, and units from a row of units or from the names' ends. */
function describer(headings: string[][], numeric: number[], dialect: Dialect): (cell: number) => Column {
  const unitIn = (text = ''): string | undefined => {
    const [, bracketed] = /^[([](.*)[)\]]$/.exec(text) ?? [];
    return (
      bracketed ??
      ((voltsIn(text) ?? secondsIn(text) ?? newtonsIn(text)) || /^sequence$/i.test(text) ? text : undefined)
    );
  };
  const last = numeric[numeric.length - 1];
  const full = headings
    .slice(-2)
    .filter((cells) => cells.length > last && numeric.some((cell) => cells[cell]));
  const closing = full.at(-1) ?? [];
  const hasUnits =
    numeric.some((cell) => unitIn(closing[cell])) &&
    numeric.every((cell) => !closing[cell] || unitIn(closing[cell]));
  const names = (hasUnits ? full.at(-2) : closing) ?? [];
  // A lone line above a single column is as likely a title or a setting as a name.
  const usable =
    numeric.length > 1 || dialect.separator !== ' ' || /^[^\s:=]+( ?[([].*[)\]])?$/.test(names[0] ?? '');
  return (cell) => {
    const heading = usable ? (names[cell] ?? '') : '';
    const [, stem, bracketed] = /^(.+?)[\s_]*[([]([^()[\]]*)[)\]]$/.exec(heading.slice(0, 256)) ?? [];
    const suffix = unitIn(/(?:\sin\s|[_/\s])\s*([^_/\s]+)$/.exec(heading.slice(0, 256))?.[1]);
    const unit = hasUnits ? unitIn(closing[cell]) : undefined;
    const isUnit = bracketed !== undefined && !/^\d*$/.test(bracketed);
    return { cell, name: isUnit ? stem : heading, unit: unit ?? (isUnit ? bracketed : suffix) };
  };
}

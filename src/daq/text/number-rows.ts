/** Rows of numbers, parsed straight from the bytes. A line in any unusual form takes the general path. */
import type { Reporter } from '../../reporter.ts';
import { doublesAt, kernels, Scratch } from '../../signal/wasm.ts';
import { badInput } from '../recording.ts';
import { cellsOf, isBlank, numberOf } from './dialect.ts';
import { closingDigitsOf, isComment, type Layout } from './layout.ts';
import { CR, LF } from './lines.ts';

const { plainRows, plainRowsEnd } = kernels<{
  plainRows(
    from: number,
    lastLineEnd: number,
    separator: number,
    decimalMark: number,
    slots: number,
    cells: number,
    columns: number,
    maxRows: number,
    values: number,
  ): number;
  plainRowsEnd(): number;
}>();

const input = new Scratch();
const slots = new Scratch();
const output = new Scratch();
/** The text in `input`. Parsers take turns, and each comes back to its text after every unusual line. */
let loaded: { text: Buffer; address: number; lastLineEnd: number } | undefined;

function load(text: Buffer): NonNullable<typeof loaded> {
  if (loaded?.text !== text) {
    const address = input.write(text);
    const lastLineEnd = address + text.findLastIndex((byte) => byte === LF || byte === CR);
    loaded = { text, address, lastLineEnd };
  }
  return loaded;
}

/** Batches of up to `size` rows, with the values of the layout's columns side by side. A batch is reused. */
export function* numberRows(
  pieces: Iterable<Buffer>,
  layout: Layout,
  size: number,
  reporter: Reporter,
): Generator<Float64Array> {
  const parser = new RowParser(layout, size);
  for (const piece of pieces) {
    for (let at = parser.parse(piece, 0); parser.full; at = parser.parse(piece, at)) yield parser.take();
  }
  const rest = parser.take();
  if (rest.length > 0) yield rest;
  if (parser.stray) reporter.warn(`${parser.stray} The rows before it are read, and none follows.`);
}

class RowParser {
  /** The first line that is no row. It may begin a footer, but no row may follow it. */
  stray?: string;
  readonly #layout: Layout;
  readonly #values: Float64Array;
  /** For each cell, its place in a row of the batch, or -1. */
  readonly #slots: Int32Array;
  #filled = 0;
  #line = 0;

  constructor(layout: Layout, size: number) {
    this.#layout = layout;
    this.#values = new Float64Array(size * layout.columns.length);
    this.#slots = new Int32Array(layout.width).fill(-1);
    for (const [slot, { cell }] of layout.columns.entries()) this.#slots[cell] = slot;
  }

  get full(): boolean {
    return this.#filled === this.#values.length;
  }

  take(): Float64Array {
    const batch = this.#values.subarray(0, this.#filled);
    this.#filled = 0;
    return batch;
  }

  /** Goes on until the batch is full or the text ends, and gives the position reached. */
  parse(text: Buffer, from: number): number {
    let at = from;
    while (at < text.length && !this.full) {
      if (this.#line >= this.#layout.firstLine && !this.stray) at = this.#plainRows(text, at);
      if (at === text.length || this.full) break;
      let end = at;
      while (end < text.length && text[end] !== LF && text[end] !== CR) end++;
      if (this.#line++ >= this.#layout.firstLine)
        this.#anyRow(text.toString('utf8', at, end), end === text.length);
      at = Math.min(text.length, end + (text[end] === CR && text[end + 1] === LF ? 2 : 1));
    }
    return at;
  }

  /** Stops at the start of the first line that is not plain numbers with a line end. */
  #plainRows(text: Buffer, from: number): number {
    const { dialect, columns, width } = this.#layout;
    const { address, lastLineEnd } = load(text);
    const room = this.#values.length - this.#filled;
    const values = output.reserve(8 * room);
    const rows = plainRows(
      address + from,
      lastLineEnd,
      dialect.separator.charCodeAt(0),
      (dialect.decimalComma ? ',' : '.').charCodeAt(0),
      slots.write(this.#slots),
      width,
      columns.length,
      room / columns.length,
      values,
    );
    this.#values.set(doublesAt(values, rows * columns.length), this.#filled);
    this.#filled += rows * columns.length;
    this.#line += rows;
    return plainRowsEnd() - address;
  }

  #anyRow(line: string, unfinished: boolean): void {
    if (isBlank(line) || isComment(line)) return;
    const { dialect, columns, width, closingDigits = 0 } = this.#layout;
    const cells = cellsOf(line, dialect);
    const values = columns.map(({ cell }) =>
      cell < cells.length ? numberOf(cells[cell], dialect) : undefined,
    );
    const cut = unfinished && closingDigitsOf(cells[cells.length - 1]) < closingDigits;
    if (cut || values.includes(undefined) || cells.slice(width).some(Boolean)) {
      const problem = cut ? 'is cut short' : `is no row of ${columns.length} numbers`;
      this.stray ??= `line ${this.#line} ${problem}: ${JSON.stringify(line.slice(0, 60))}.`;
      return;
    }
    if (this.stray) throw badInput(`${this.stray} Correct or remove it.`);
    for (const value of values) this.#values[this.#filled++] = value ?? Number.NaN;
  }
}

/** One of `count` columns of a batch, times a factor. */
export function columnOf(batch: Float64Array, slot: number, count: number, factor = 1): Float32Array {
  const column = new Float32Array(batch.length / count);
  for (let row = 0, at = slot; row < column.length; row++, at += count) column[row] = batch[at] * factor;
  return column;
}

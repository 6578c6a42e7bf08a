/** Rows of numbers, parsed straight from the bytes. A line in any unusual form takes the general path. */
import type { Reporter } from '../../reporter.ts';
import { badInput } from '../recording.ts';
import { cellsOf, isBlank, numberOf } from './dialect.ts';
import { closingDigitsOf, isComment, type Layout } from './layout.ts';
import { CR, LF } from './lines.ts';

const [TAB, SPACE, QUOTE, PLUS, COMMA, MINUS, POINT, ZERO, NINE, LETTER_E] = Buffer.from('\t "+,-.09e');
const POWERS_OF_TEN = Float64Array.from({ length: 309 }, (_, power) => Number(`1e${power}`));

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
    const { dialect, columns } = this.#layout;
    const [values, slots, count] = [this.#values, this.#slots, columns.length];
    const separator = dialect.separator.charCodeAt(0);
    const mark = dialect.decimalComma ? COMMA : POINT;
    const padding = separator === TAB ? SPACE : TAB;
    // Every scan stops at a line end, so none runs past the last one.
    let limit = text.length - 1;
    while (limit > from && text[limit] !== LF && text[limit] !== CR) limit--;
    let filled = this.#filled;
    let start = from;
    rows: while (start < limit && filled < values.length) {
      let at = start;
      let found = 0;
      let byte = text[at];
      for (let cell = 0; ; cell++) {
        if (cell === slots.length) break rows;
        const slot = slots[cell];
        while (byte === SPACE || byte === padding) byte = text[++at];
        if (slot < 0) {
          if (byte === QUOTE) break rows;
          while (byte !== separator && byte !== LF && byte !== CR) byte = text[++at];
        } else {
          const quoted = byte === QUOTE;
          if (quoted) byte = text[++at];
          const negative = byte === MINUS;
          if (negative || byte === PLUS) byte = text[++at];
          const first = at;
          let digits = 0;
          let power = 0;
          for (; byte >= ZERO && byte <= NINE; byte = text[++at]) digits = digits * 10 + (byte - ZERO);
          if (at === first) break rows;
          if (byte === mark && (quoted || mark !== separator)) {
            const point = at;
            // Up to nine digits add up faster as an integer.
            let fraction = 0;
            for (byte = text[++at]; byte >= ZERO && byte <= NINE && at - point <= 9; byte = text[++at]) {
              fraction = (Math.imul(fraction, 10) + byte - ZERO) | 0;
            }
            digits = digits * POWERS_OF_TEN[at - point - 1] + fraction;
            for (; byte >= ZERO && byte <= NINE; byte = text[++at]) digits = digits * 10 + (byte - ZERO);
            power = point + 1 - at;
          }
          if ((byte | 32) === LETTER_E) {
            byte = text[++at];
            const sign = byte === MINUS ? -1 : 1;
            if (byte === MINUS || byte === PLUS) byte = text[++at];
            const exponentStart = at;
            let exponent = 0;
            for (; byte >= ZERO && byte <= NINE; byte = text[++at]) exponent = exponent * 10 + (byte - ZERO);
            if (at === exponentStart || at > exponentStart + 3) break rows;
            power += sign * exponent;
          }
          if (quoted && byte !== QUOTE) break rows;
          if (quoted) byte = text[++at];
          if (power < -300 || power > 300) break rows;
          const size = power < 0 ? digits / POWERS_OF_TEN[-power] : digits * POWERS_OF_TEN[power];
          values[filled + slot] = negative ? -size : size;
          found++;
        }
        const numberEnd = at;
        while (byte === SPACE || byte === padding) byte = text[++at];
        if (byte === LF || byte === CR) break;
        if (byte === separator) byte = text[++at];
        else if (separator !== SPACE || at === numberEnd) break rows;
      }
      if (found < count) break;
      start = at + (byte === CR && text[at + 1] === LF ? 2 : 1);
      filled += count;
    }
    this.#line += (filled - this.#filled) / count;
    this.#filled = filled;
    return start;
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

/** How a table was saved: what divides its cells, and how it writes numbers. */
import { parse } from 'csv-parse/sync';
import { badInput } from '../recording.ts';

export interface Dialect {
  /** A space stands for any run of white space. */
  separator: string;
  decimalComma: boolean;
}

const SAMPLE_LINES = 200;
const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;
const MISSING = /^([-+]?(nan|inf(inity)?|∞)|#?n\/?a|null|-+)?$/i;
const COMMA_NUMBER = /(?<![\w.,])[-+]?[\d.]*\d,\d+(e[-+]?\d+)?(?![\w.,])/i;

export const isBlank = (line: string): boolean => !/[^\s,;|"]/.test(line);

/** Judged by the last of the lines, because titles and settings at the top follow no rule. */
export function dialectOf(lines: readonly string[]): Dialect {
  const sample: string[] = [];
  for (let i = lines.length - 1; i >= 0 && sample.length < SAMPLE_LINES; i--) {
    if (!isBlank(lines[i])) sample.unshift(lines[i].slice(0, 4096).trim());
  }
  const withDigits = sample.filter((line) => /\d/.test(line) && !/^[^\d]*[a-df-z]{3}[^,;\t|]*$/i.test(line));
  const rows = withDigits.length > 0 ? withDigits : sample;
  const unquoted = rows.map((line) => line.replace(/"[^"]*"/g, 'q'));
  const mostHave = (mark: string): boolean =>
    2 * unquoted.filter((line) => line.includes(mark)).length > rows.length;
  const commasDivide = (): boolean => mostHave(',') && !commasAreDecimal(unquoted, lines);
  const separator = [';', '\t', '|'].find(mostHave) ?? (commasDivide() ? ',' : ' ');
  const numbers = separator === ',' ? rows.flatMap((line) => line.match(/"[^"]*"/g) ?? []) : rows;
  const commas = numbers.filter((text) => COMMA_NUMBER.test(text));
  // Commas that only ever group thousands, in a table that also has decimal points, are no decimal marks.
  const grouping = commas.every((text) => !/,(?!\d{3}(?!\d))\d|(?<!\d)0,|\d{4},/.test(text));
  return {
    separator,
    decimalComma: commas.length > 0 && !(grouping && rows.some((line) => /\d\.(?!\d{3}(?!\d))\d/.test(line))),
  };
}

/** `1,25` on every line is one column or two. */
function commasAreDecimal(rows: readonly string[], lines: readonly string[]): boolean {
  const numeric = rows.filter((line) => /^[-+\d\s,.e]+$/i.test(line));
  const words = numeric.flatMap((line) => line.split(/\s+/));
  if (
    2 * numeric.length <= rows.length ||
    !words.every((word) => /^[-+]?\d+(,\d+)?(e[-+]?\d+)?$/i.test(word))
  )
    return false;
  if (words.length > numeric.length || words.some((word) => /,0\d|^-0,|e|^[^,]*$/i.test(word))) return true;
  const firstRow = lines.findIndex((line) => /^\s*[-+]?\d+,\d+\s*$/.test(line));
  const heading = lines.slice(0, firstRow).findLast((line) => !isBlank(line));
  if (heading?.split(',').length === 2) return false;
  if (words.every((word) => word.startsWith('0,'))) return true;
  throw badInput(
    `line ${firstRow + 1} (${lines[firstRow].trim()}) may be two numbers or one with a decimal comma. Add a heading for each column, or save it with decimal points.`,
  );
}

export function cellsOf(line: string, { separator }: Dialect): string[] {
  if (!line.includes('"'))
    return separator === ' ' ? line.trim().split(/\s+/) : line.split(separator).map((cell) => cell.trim());
  const spaced = separator === ' ';
  const options = { delimiter: separator, relax_quotes: true, skip_records_with_error: true };
  const [cells = [line]] = parse(spaced ? line.trim().replace(/\s+/g, ' ') : line, options);
  return cells.map((cell) => cell.trim().replace(/^"(.*)"$/, '$1'));
}

/** NaN for a cell that marks a missing value, and nothing for text. */
export function numberOf(cell: string, { decimalComma }: Dialect): number | undefined {
  const text = cell.trim().replace('−', '-');
  if (MISSING.test(text)) return Number.NaN;
  const grouped = decimalComma
    ? /^[-+]?[1-9]\d{0,2}([.\s']\d{3})+(,|$)/
    : /^[-+]?[1-9]\d{0,2}([,\s']\d{3})+(\.|$)/;
  const ungrouped = grouped.test(text) ? text.replace(decimalComma ? /[.\s']/g : /[,\s']/g, '') : text;
  const plain = decimalComma ? ungrouped.replace(',', '.') : ungrouped;
  return NUMBER.test(plain) ? Number(plain) : undefined;
}

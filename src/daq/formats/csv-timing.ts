/** How fast a table was sampled: from a column of times, or from a setting above the numbers. */
import { silent } from '../../reporter.ts';
import { type InputOptions, NotARecording } from '../recording.ts';
import { numberOf } from '../text/dialect.ts';
import type { Column, Layout } from '../text/layout.ts';
import { numberRows } from '../text/number-rows.ts';
import { type Spacing, spacingOf } from '../time-axis.ts';
import { rateOf, secondsIn } from '../units.ts';

export const MIN_SIGNAL_ROWS = 256;
export const TIME_NAME =
  /^(t|x|x.?axis|x.?value|s|seconds?|(time|zeit|temps|tiempo|tempo|tid|tijd)(stamp)?([\W_].*)?)$/i;
const INTERVAL_NAME = /^(sampl\w* (interval|period)|x?increment|delta_x|dt)\b/i;
const RATE_NAME = /^(sampl\w*[ _](rate|freq\w*)(_hz)?|fs)\b/i;

interface TimeColumn extends Spacing {
  column: Column;
  /** Nothing where it counts samples. */
  unitS?: number;
}

export function findTime(
  lines: readonly string[],
  layout: Layout,
  options: InputOptions,
): TimeColumn | undefined {
  const { columns } = layout;
  if (columns.length < 2) return undefined;
  const headed = columns.find(({ name, unit }) => TIME_NAME.test(name) || secondsIn(unit) !== undefined);
  // The last line is empty, or may be cut short.
  const text = [Buffer.from(`${lines.slice(0, -1).join('\n')}\n`)];
  for (const column of headed ? [headed] : [columns[0], columns[columns.length - 1]]) {
    let spacing: Spacing | undefined;
    for (const times of numberRows(text, { ...layout, columns: [column] }, lines.length, silent))
      spacing = spacingOf(times);
    if (!spacing) continue;
    // Times without a unit are seconds, unless the user says otherwise or the rate would be absurdly low.
    const agreed = Math.abs(spacing.step * (options.sampleRateHz ?? 1 / spacing.step) - 1) < 0.01;
    const inSeconds = !column.unit && agreed && spacing.step < (headed ? 0.5 : 0.01);
    return { ...spacing, column, unitS: secondsIn(column.unit) ?? (inSeconds ? 1 : undefined) };
  }
  if (!headed) return undefined;
  throw new NotARecording(`its column ${headed.name} does not rise evenly, so its rows are no samples.`, {
    sure: layout.textColumns.length > 0 && lines.length < MIN_SIGNAL_ROWS,
  });
}

/** From a setting above the numbers, whose value is beside or below its name. */
export function statedRate({ notes, dialect }: Layout): number | undefined {
  for (const [row, cells] of notes.entries()) {
    for (const [i, cell] of cells.entries()) {
      const text = dialect.separator === ' ' ? cells.slice(i).join(' ') : cell;
      const interval = INTERVAL_NAME.test(text);
      if (!interval && !RATE_NAME.test(text)) continue;
      const setting = `${text} ${cells.slice(i + 1).find(Boolean) ?? notes[row + 1]?.[i] ?? ''}`.slice(
        0,
        256,
      );
      const [, digits = '', after] = /(\d[\d.,]*(?:e[-+]?\d+)?)\s*([^\s\d]*)/i.exec(setting) ?? [];
      const value = numberOf(digits, dialect) ?? numberOf(digits, { ...dialect, decimalComma: true });
      const unit = after || /[([](.*?)[)\]]/.exec(setting)?.[1] || '';
      if (!value) continue;
      return interval
        ? rateOf(value * (secondsIn(unit) ?? 1))
        : value * 1000 ** ('kMG'.indexOf(/^[kMG](?=Hz|S)/.exec(unit)?.[0] ?? ' ') + 1);
    }
  }
  return undefined;
}

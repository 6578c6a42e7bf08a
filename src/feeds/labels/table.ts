import { posix } from 'node:path';
import { CrackleError } from '../../errors.ts';
import type { Labelled } from '../../models/classifier/examples.ts';
import { isDate, timeText } from '../../records/event-time.ts';
import type { Reporter } from '../../reporter.ts';
import type { LabelRow, Moment } from './read-table.ts';

const NAMED_LINES = 5;

/** Gives events and segments the labels of a table's rows. */
export class LabelTable {
  readonly #path: string;
  readonly #byAsset = new Map<string | undefined, LabelRow[]>();
  readonly #unused: Set<LabelRow>;

  constructor(path: string, rows: readonly LabelRow[]) {
    this.#path = path;
    this.#unused = new Set(rows);
    for (const row of rows) {
      for (const name of namesOf(row.asset))
        if (!this.#byAsset.get(name)?.push(row)) this.#byAsset.set(name, [row]);
    }
  }

  /** A segment must lie wholly within a row's range. `recordingUs` is when its recording started, if that is known. */
  labelOf(
    { asset, sensor, timeUs, startUs = timeUs }: Labelled,
    recordingUs: number | undefined,
  ): string | null {
    const timeOf = (moment: Moment, { line }: LabelRow): number => {
      if (moment.isDate || !isDate(timeUs)) return moment.us;
      if (recordingUs !== undefined) return recordingUs + moment.us;
      throw new CrackleError(
        'input',
        `${this.#path}: line ${line} counts from the start of a recording, which stored events do not tell. Give dates: ${asset} has an event at ${timeText(timeUs)}.`,
      );
    };
    const rows = [...(this.#byAsset.get(asset) ?? []), ...(this.#byAsset.get(undefined) ?? [])].filter(
      (row) =>
        (row.sensor === undefined || row.sensor === sensor) &&
        (row.from === undefined || startUs >= timeOf(row.from, row)) &&
        (row.to === undefined || timeUs < timeOf(row.to, row)),
    );
    for (const row of rows) this.#unused.delete(row);
    const other = rows.find(({ label }) => label !== rows[0].label);
    if (!other) return rows[0]?.label ?? null;
    throw new CrackleError(
      'input',
      `${this.#path}: lines ${rows[0].line} and ${other.line} give two labels to sensor ${sensor} of ${asset} at ${timeText(timeUs)}. Part them by asset, sensor, from or to.`,
    );
  }

  /** A row that labels nothing usually has a misspelt name, or times on another clock. */
  reportUnused(reporter: Reporter, example: Labelled | undefined): void {
    const lines = [...this.#unused].map(({ line }) => line);
    if (lines.length === 0 || !example) return;
    const more = lines.length > NAMED_LINES ? ` and ${lines.length - NAMED_LINES} more` : '';
    reporter.warn(
      `${this.#path}: nothing matches line ${lines.slice(0, NAMED_LINES).join(', ')}${more}. The input ends with sensor ${example.sensor} of ${example.asset} at ${timeText(example.timeUs)}.`,
    );
  }
}

/** A row may name an asset's file in place of the asset. */
function namesOf(asset: string | undefined): Set<string | undefined> {
  if (asset === undefined) return new Set([undefined]);
  const { dir, name, ext } = posix.parse(asset.replaceAll('\\', '/'));
  // In plate.2 the dot starts no extension.
  return new Set(/^\.[a-z]/i.test(ext) ? [asset, posix.join(dir, name), name] : [asset]);
}

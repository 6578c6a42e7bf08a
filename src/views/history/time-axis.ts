/** A sensor's records along one axis of time. Dated runs keep their times. Undated ones each start at 0, so they are laid end to end. */
import { isDate } from '../../records/event-time.ts';
import type { Selection } from '../../records/selection.ts';
import { literal } from './database.ts';
import type { History } from './history.ts';
import { type SensorName, selectionOfSensor } from './queries.ts';
import type { RunExtent } from './runs.ts';

/** On the axis, without its end. */
export type RangeUs = readonly [fromUs: number, toUs: number];

type Run = Record<'firstUs' | 'lastUs' | 'latestUs', number> & Pick<RunExtent, 'runId' | 'heard'>;

export class TimeAxis {
  readonly history: History;
  /** All that the sensor has in the selection. */
  readonly whole: RangeUs;
  /** Where its last record to come lies. */
  readonly latestUs: number;
  readonly #selection: Selection;
  readonly #shiftsUs = new Map<string, number>();

  /** The selection's times are those of the records themselves. */
  static async of(history: History, name: SensorName, { fromUs, toUs }: Selection = {}): Promise<TimeAxis> {
    const runs = await history.rows<Run>(`SELECT runId, firstUs, lastUs, latestUs, heard FROM runs
      WHERE ${history.where(selectionOfSensor(name))} AND firstUs IS NOT NULL ORDER BY began`);
    return new TimeAxis(history, { ...selectionOfSensor(name), fromUs, toUs }, runs);
  }

  private constructor(history: History, selection: Selection, runs: readonly Run[]) {
    const { fromUs = -Infinity, toUs = Infinity } = selection;
    let [lowUs, highUs, endUs] = [Infinity, -Infinity, 0];
    let latest = { heard: 0, atUs: 0 };
    for (const { runId, firstUs, lastUs, latestUs, heard } of runs) {
      const shiftUs = isDate(lastUs) ? 0 : endUs;
      if (shiftUs !== 0) this.#shiftsUs.set(runId, shiftUs);
      endUs = shiftUs + lastUs;
      if (heard > latest.heard) latest = { heard, atUs: shiftUs + latestUs };
      if (lastUs < fromUs || firstUs >= toUs) continue;
      lowUs = Math.min(lowUs, shiftUs + Math.max(firstUs, fromUs));
      highUs = Math.max(highUs, shiftUs + Math.min(lastUs + 1, toUs));
    }
    this.history = history;
    this.whole = lowUs < highUs ? [lowUs, highUs] : [0, 0];
    this.latestUs = latest.atUs;
    this.#selection = selection;
  }

  place({ runId, timeUs }: { runId: string; timeUs: number }): number {
    return timeUs + (this.#shiftsUs.get(runId) ?? 0);
  }

  /** SQL for the sensor's rows of a table in a range, or for its asset's, each with its place `atUs`. */
  rowsOf(table: string, [fromUs, toUs]: RangeUs, of: 'sensor' | 'asset' = 'sensor'): string {
    const where = this.history.where(
      of === 'sensor' ? this.#selection : { ...this.#selection, sensors: undefined },
    );
    const shifts = [...this.#shiftsUs].map(([runId, shiftUs]) => `(${literal(runId)}, ${shiftUs})`);
    const placed =
      shifts.length === 0
        ? `SELECT *, timeUs AS atUs FROM ${table}`
        : `SELECT *, timeUs + coalesce(shiftUs, 0) AS atUs FROM ${table}
           LEFT JOIN (VALUES ${shifts.join(', ')}) shifts (runId, shiftUs) USING (runId)`;
    return `(FROM (${placed}) WHERE ${where} AND atUs >= ${BigInt(Math.ceil(fromUs))} AND atUs < ${BigInt(Math.ceil(toUs))})`;
  }
}

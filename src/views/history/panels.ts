/** A panel is one sensor over a range of its axis. A query takes many at once, as planning one takes longer than a short run's rows. */
import type { Selection } from '../../records/selection.ts';
import { literal } from './database.ts';
import type { History } from './history.ts';
import type { RangeUs, SensorAxis } from './sensor-axis.ts';

export interface Panel {
  readonly axis: SensorAxis;
  readonly range: RangeUs;
}

/** Columns that have one value for each panel. */
export type PerPanel = Readonly<Record<string, readonly (string | number)[]>>;

export class Panels {
  readonly #history: History;
  readonly #panels: readonly Panel[];
  readonly #times: Selection;

  /** The selection's times narrow every panel further, by the records' own times. */
  constructor(history: History, panels: readonly Panel[], { fromUs, toUs }: Selection = {}) {
    this.#history = history;
    this.#panels = panels;
    this.#times = { fromUs, toUs };
  }

  /** The same sensors over other ranges. */
  over(rangeOf: (panel: Panel, index: number) => RangeUs): Panels {
    const panels = this.#panels.map((panel, index) => ({ ...panel, range: rangeOf(panel, index) }));
    return new Panels(this.#history, panels, this.#times);
  }

  /** SQL for the panels' rows of a table, each with the index of its `panel` and its place `atUs`. */
  rowsOf(table: string, own: PerPanel = {}): string {
    const panels = this.#panels.map(({ axis, range }, index) => [
      ...[index, axis.sensorId, ...range].map((value) => `${value}::BIGINT`),
      ...Object.values(own).map(({ [index]: value }) => (typeof value === 'string' ? literal(value) : value)),
    ]);
    const shifts = this.#panels.flatMap(({ axis }) =>
      [...axis.shiftsUs].map(([runId, shiftUs]) => [axis.sensorId, literal(runId), shiftUs]),
    );
    const names = ['panel', 'panelSensor', 'fromUs', 'toUs', ...Object.keys(own)];
    // For one panel they are constants, which is much quicker than a join.
    const source =
      panels.length === 1
        ? `(SELECT *, ${names.map((name, at) => `${panels[0][at]} AS ${name}`).join(', ')} FROM ${table})`
        : `${table} JOIN ${valuesOf(panels)} panels (${names.join(', ')}) ON sensorId = panelSensor`;
    const shifted = shifts.length > 0;
    // The database skips rows only by constants, so the panels' bounds are given as those too.
    const bounds = {
      fromUs: shifted ? undefined : Math.min(...this.#panels.map(({ range }) => range[0])),
      toUs: shifted ? undefined : Math.max(...this.#panels.map(({ range }) => range[1])),
    };
    return `(SELECT *, timeUs ${shifted ? '+ coalesce(shiftUs, 0)' : ''} AS atUs
      FROM ${source}
      ${shifted ? `LEFT JOIN ${valuesOf(shifts)} shifts (sensorId, runId, shiftUs) USING (sensorId, runId)` : ''}
      WHERE sensorId IN (${this.#panels.map(({ axis }) => axis.sensorId).join(', ')})
        AND ${this.#history.where(bounds)} AND ${this.#history.where(this.#times)} AND atUs >= fromUs AND atUs < toUs)`;
  }

  /** The rows of a query that has the column `panel`, as a list for each. */
  async ask<Row>(sql: string): Promise<Row[][]> {
    const lists = this.#panels.map((): Row[] => []);
    for (const { panel, ...row } of await this.#history.rows<{ panel: number }>(sql))
      lists[panel].push(row as Row);
    return lists;
  }
}

/** SQL for the locations on a sensor's asset, in a range of that sensor's axis. */
export function locationsIn(history: History, { axis, range: [fromUs, toUs] }: Panel): string {
  const moved = [...axis.shiftsUs].map(([runId, shiftUs]) => `WHEN ${literal(runId)} THEN ${shiftUs}`);
  const atUs = moved.length > 0 ? `timeUs + CASE runId ${moved.join(' ')} ELSE 0 END` : 'timeUs';
  // By the sensors' ids, as the rows are sorted by those.
  const sensors = `SELECT sensorId FROM runs WHERE ${history.where({ assets: [axis.asset] })}`;
  return `(FROM locations WHERE sensorId IN (${sensors}) AND ${atUs} >= ${fromUs} AND ${atUs} < ${toUs})`;
}

function valuesOf(rows: readonly (readonly unknown[])[]): string {
  return `(VALUES ${rows.map((row) => `(${row.join(', ')})`).join(', ')})`;
}

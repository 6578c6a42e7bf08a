/** The table of runs: which sensors the history knows, and how far each reaches in time. */
import type { RunEnd } from '../../records/generated.ts';
import { rowsFromLines } from './columns.ts';
import type { Run } from './database.ts';

export interface RunExtent extends Pick<RunEnd, 'asset' | 'sensor' | 'runId'> {
  /** Null until it has had an event or progress. */
  firstUs: number | null;
  lastUs: number | null;
  /** The time of the record that came last. After a clock was set back, it lies before `lastUs`. */
  latestUs: number | null;
  /** The order in which runs began, and in which they were last heard of. */
  readonly began: number;
  heard: number;
}

const COLUMNS = {
  ...{ asset: 'VARCHAR', sensor: 'VARCHAR', runId: 'VARCHAR' },
  ...{ firstUs: 'BIGINT', lastUs: 'BIGINT', latestUs: 'BIGINT', began: 'BIGINT', heard: 'BIGINT' },
};

export const CREATE_RUNS = `CREATE TABLE IF NOT EXISTS runs (
  sensorId BIGINT, asset VARCHAR, sensor VARCHAR, runId VARCHAR,
  firstUs BIGINT, lastUs BIGINT, latestUs BIGINT, began BIGINT, heard BIGINT)`;

/** What the records since the last commit say of their runs. */
export class RunChanges {
  readonly #runs = new Map<string, RunExtent>();

  /** `order` rises with every record. */
  add({ kind, asset, sensor, runId, timeUs }: Omit<RunEnd, 'kind'> & { kind: string }, order: number): void {
    const key = JSON.stringify([asset, sensor, runId]);
    const unknown = { firstUs: null, lastUs: null, latestUs: null };
    const run = this.#runs.get(key) ?? { asset, sensor, runId, ...unknown, began: order, heard: order };
    this.#runs.set(key, run);
    // A run's folder has no ends, and a gap is dated by its start.
    if (kind !== 'event' && kind !== 'progress') return;
    run.firstUs = Math.min(run.firstUs ?? timeUs, timeUs);
    run.lastUs = Math.max(run.lastUs ?? timeUs, timeUs);
    run.latestUs = timeUs;
    run.heard = order;
  }

  async write(run: Run): Promise<void> {
    if (this.#runs.size === 0) return;
    await run(
      `MERGE INTO runs USING (
         SELECT sensorIdOf(asset, sensor) AS sensorId, * EXCLUDE (line) FROM (${rowsFromLines(COLUMNS)})
       ) news USING (sensorId, runId)
       WHEN MATCHED AND news.latestUs IS NOT NULL THEN UPDATE SET
         firstUs = least(runs.firstUs, news.firstUs), lastUs = greatest(runs.lastUs, news.lastUs),
         latestUs = news.latestUs, heard = news.heard
       WHEN NOT MATCHED THEN INSERT BY NAME`,
      [[...this.#runs.values()].map((extent) => JSON.stringify(extent)).join('\n')],
    );
  }
}

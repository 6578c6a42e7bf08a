/** A simulated plant of 64 sensors: what its events give on Kafka, and a year of them in a history. */
import { join } from 'node:path';
import { simulateCoupon } from '../../../src/daq/simulator/coupon.ts';
import { feedOf } from '../../../src/feeds/feeds.ts';
import { eventsOf } from '../../../src/feeds/read-events.ts';
import { fixedCatalog } from '../../../src/models/catalog.ts';
import { StatesModel } from '../../../src/models/states/model.ts';
import { trainStatesModel } from '../../../src/models/states/train.ts';
import type { DataRecord } from '../../../src/records/stream.ts';
import { silent } from '../../../src/reporter.ts';
import { EmbeddedRunner } from '../../../src/runtime/embedded-runner.ts';
import { loadTopology } from '../../../src/runtime/topology-file.ts';
import { Database } from '../../../src/views/history/database.ts';
import { DATABASE_FILE, FINE_LEVELS, History, SORT_ROWS } from '../../../src/views/history/history.ts';
import { diagnosisRecord } from '../../../test/support/records.ts';

export const [SENSORS, SENSORS_PER_ASSET] = [64, 4];
export const YEAR_US = [Date.UTC(2025, 0, 1) * 1000, Date.UTC(2026, 0, 1) * 1000] as const;
const TEMPLATES = 2003;

interface Series {
  readonly table: string;
  readonly rows: number;
  readonly startUs: number;
  readonly endUs: number;
}

export function nameOf(channel: number): { asset: string; sensor: string } {
  return {
    asset: `turbine-${Math.floor(channel / SENSORS_PER_ASSET)}`,
    sensor: `blade-${channel % SENSORS_PER_ASSET}`,
  };
}

const topology = await loadTopology();
const coupon = feedOf(simulateCoupon().labelledHits);
export const model = await StatesModel.open(await trainStatesModel(eventsOf([coupon], topology, silent)));

/** For each of some hits of one coupon, its event, its state and its transition. */
export const hits: [topic: string, record: DataRecord][][] = await (async () => {
  const byEvent = new Map<string, [string, DataRecord][]>();
  const runner = new EmbeddedRunner(topology, fixedCatalog([model]));
  for await (const { topic, records } of runner.run(coupon.topic, coupon.records())) {
    for (const record of ['events', 'states', 'transitions'].includes(topic) ? records : [])
      if ('eventId' in record) byEvent.getOrInsert(record.eventId, []).push([topic, record]);
  }
  return [...byEvent.values()].filter((records) => records.length === 3).slice(-TEMPLATES);
})();

/**
 * Each event has a state, a transition and a diagnosis, each fourth a location, and each sensor its levels. They are
 * multiplied by SQL, in the order in which the history would have left them, which takes minutes and not an hour.
 */
export async function writeYear(folder: string, events: number): Promise<void> {
  await writeTemplates(folder);
  const database = await Database.open(join(folder, DATABASE_FILE));
  const run = (sql: string): Promise<void> => database.transaction((one) => one(sql));
  const [startUs, endUs] = YEAR_US;
  const fineFromUs = endUs - Math.floor(FINE_LEVELS / SENSORS) * 1e6;
  const series: Series[] = [
    ...['events', 'states', 'transitions', 'diagnoses'].map((table) => ({
      table,
      rows: events,
      startUs,
      endUs,
    })),
    { table: 'locations', rows: events / SENSORS_PER_ASSET, startUs, endUs },
    {
      table: 'old_levels',
      rows: Math.floor((fineFromUs - startUs) / 60e6) * SENSORS,
      startUs,
      endUs: fineFromUs,
    },
    { table: 'levels', rows: FINE_LEVELS, startUs: fineFromUs, endUs },
  ];
  const names = Array.from({ length: SENSORS }, (_, channel) => nameOf(channel));
  await run(`INSERT INTO old_levels BY NAME SELECT *, 60 AS seconds FROM levels;
    CREATE TABLE names AS SELECT *, sensorIdOf(asset, sensor) AS sensorId
    FROM (VALUES ${names.map(({ asset, sensor }, channel) => `(${channel}, '${asset}', '${sensor}')`)}) given (channel, asset, sensor)`);
  const rows: Record<string, number> = {};
  for (const one of series) {
    const { table } = one;
    await run(`CREATE TABLE template AS FROM ${table}; DELETE FROM ${table}`);
    // The worst moment is just before both passes of sorting are due.
    const [small, large] = SORT_ROWS;
    const waiting = large - 5000;
    const tailFrom = one.rows - waiting;
    for (let from = 0; from < one.rows; ) {
      const to =
        from < tailFrom ? from + ((tailFrom - from) % large || large) : Math.min(from + small, one.rows);
      await run(insertOf(one, from, to, from < tailFrom ? 2 : Number(to < one.rows)));
      from = to;
    }
    await run('DROP TABLE template');
    rows[table] = Math.ceil(one.rows / large) * large + waiting;
  }
  await run(`DROP TABLE names; DELETE FROM runs;
    INSERT INTO runs SELECT sensorId, asset, sensor, runId, min(timeUs), max(timeUs), max(timeUs), 1, 1 FROM events GROUP BY ALL;
    UPDATE saved SET json = json_merge_patch(json, '${JSON.stringify({ rows })}')`);
  await database.close();
}

/** Row n is of channel n % SENSORS. They are picked in order before the wide template is joined, which spares a large sort. */
function insertOf({ table, rows, startUs, endUs }: Series, from: number, to: number, sorted: number): string {
  const id = table.endsWith('levels')
    ? ''
    : ", concat_ws('/', names.asset, names.sensor, '3f2a9c1d5e7b8a60', atUs) AS eventId";
  return `CREATE TEMP TABLE picked AS SELECT n::INTEGER AS n, channel FROM range(${from}, ${to}) numbers (n)
      JOIN names ON channel = n % ${SENSORS} ORDER BY ${sorted ? 'sensorId, n' : 'n'};
    INSERT INTO ${table} BY NAME SELECT * ${id && 'REPLACE (keyOf(eventId) AS eventKey)'} FROM (
      SELECT template.* REPLACE (names.sensorId AS sensorId, names.asset AS asset, names.sensor AS sensor,
        'r1' AS runId, ${startUs} + atUs AS timeUs, n + 1 AS seq, ${sorted} AS sorted ${id})
      FROM (SELECT *, (n * ${(endUs - startUs) / rows}::DOUBLE)::BIGINT AS atUs FROM picked) picked
      JOIN names USING (channel) JOIN template ON template.seq = 1 + n % ${hits.length});
    DROP TABLE picked`;
}

async function writeTemplates(folder: string): Promise<void> {
  const history = await History.open(folder, { waveformBytes: 0 });
  for (const [index, records] of hits.entries()) {
    const { asset, sensor, runId, timeUs } = { runId: '', ...records[0][1] };
    const origin = { asset, sensor, runId, timeUs, eventId: '' };
    const noise = Math.sin(index * index) ** 2;
    const place = {
      method: 'planar',
      xMetres: noise,
      yMetres: Math.cos(index) ** 2,
      amplitudeDb: 40 + 50 * noise,
    };
    const levels = {
      rmsDb: 20 + noise,
      noiseFloorDb: 19 + noise,
      detectionLevelDb: 9 + 20 * noise,
      detectionThresholdDb: 13,
    };
    const others: [string, object][] = [
      ['diagnoses', diagnosisRecord(noise, origin)],
      ['locations', { kind: 'location', ...origin, ...place }],
      ['events', { kind: 'progress', ...origin, ...levels }],
    ];
    // A second apart, as the history keeps one transition a second.
    for (const [topic, record] of [...records, ...others])
      await history.apply({ topic, records: [{ ...(record as DataRecord), timeUs: 1e6 * index }] });
  }
  await history.close();
}

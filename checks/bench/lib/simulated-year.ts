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
  const spanUs = YEAR_US[1] - YEAR_US[0];
  const rows: Record<string, number> = {};
  const multiply = async (
    table: string,
    count: number,
    own: string,
    everyUs = spanUs / count,
    startUs = YEAR_US[0],
  ) => {
    const replaced = table === 'levels' ? 'seconds' : 'eventId';
    const before = rows[table] ?? 0;
    for (let from = 0; from < count; from += SORT_ROWS) {
      const to = Math.min(count, from + SORT_ROWS);
      const isSorted = to < count;
      await run(`INSERT INTO ${table} BY NAME
        SELECT template.* EXCLUDE (${replaced}, sensorId, eventKey, seq, sorted, asset, sensor, runId, timeUs), made.* EXCLUDE (n, pick, id),
          'r1' AS runId, ${before} + n + 1 AS seq, ${isSorted} AS sorted ${own}
        FROM (SELECT n, 1 + n % ${hits.length} AS pick, 'turbine-' || (n % ${SENSORS}) // ${SENSORS_PER_ASSET} AS asset, 'blade-' || n % ${SENSORS_PER_ASSET} AS sensor,
            sensorIdOf(asset, sensor) AS sensorId, ${startUs} + (n * ${everyUs}::DOUBLE)::BIGINT AS timeUs,
            concat_ws('/', asset, sensor, '3f2a9c1d5e7b8a60', timeUs - ${startUs}) AS id FROM range(${from}, ${to}) numbers (n)) made
        JOIN template_${table} template ON template.seq = pick
        ORDER BY ${isSorted ? 'made.sensorId, n' : 'n'}`);
    }
    rows[table] = before + count;
  };
  const tables = ['events', 'states', 'transitions', 'diagnoses', 'locations', 'levels'];
  for (const table of tables)
    await run(`CREATE TABLE template_${table} AS FROM ${table}; DELETE FROM ${table}`);
  const named = ', id AS eventId, keyOf(id) AS eventKey';
  for (const table of tables.slice(0, 4)) await multiply(table, events, named);
  await multiply('locations', Math.floor(events / SENSORS_PER_ASSET), named);
  const fineUs = Math.floor(FINE_LEVELS / SENSORS) * 1e6;
  await multiply(
    'levels',
    Math.floor(((spanUs - fineUs) / 60e6) * SENSORS),
    ', 60 AS seconds',
    60e6 / SENSORS,
  );
  await multiply('levels', FINE_LEVELS, '', 1e6 / SENSORS, YEAR_US[1] - fineUs);
  await run(`${tables.map((table) => `DROP TABLE template_${table};`).join(' ')} DELETE FROM runs;
    INSERT INTO runs SELECT sensorId, asset, sensor, runId, min(timeUs), max(timeUs), max(timeUs), 1, 1 FROM events GROUP BY ALL;
    UPDATE saved SET json = json_merge_patch(json, '${JSON.stringify({ rows })}')`);
  await database.close();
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
    for (const [topic, record] of [...records, ...others])
      await history.apply({ topic, records: [record as DataRecord] });
  }
  await history.close();
}

import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { DuckDBInstance } from '@duckdb/node-api';
import avro from 'avsc';
import { decode } from 'cbor-x';
import { parse } from 'csv-parse/sync';
import { readXlsx } from 'hucre/xlsx';
import { expect, test } from 'vitest';
import { exportTopic } from '../../src/jobs/export/export.ts';
import { packageFile } from '../../src/package-files.ts';
import { withoutBulk } from '../../src/records/without-bulk.ts';
import { silent } from '../../src/reporter.ts';
import { createRecordFile } from '../../src/storage/record-files.ts';
import { readJsonLines, scratchFolder, tryCrackle } from '../support/command-line.ts';
import { collect } from '../support/drive.ts';
import { eventRecord } from '../support/events.ts';
import { diagnosisRecord } from '../support/records.ts';
import { FIXTURES } from '../support/release.ts';

const NOON_US = Date.UTC(2026, 5, 1, 12) * 1000;
const NAMES = ['=1+1', "it's\n<b>\x01", 'scan_x0100_'];
const events = NAMES.map((sensor, i) =>
  eventRecord({ sensor, eventId: `${i}`, timeUs: NOON_US + 1e6 * i + 250_001, recordingStartUs: NOON_US }),
);

const run = scratchFolder();
const files = {
  'events.avro': events,
  'copies.jsonl': events,
  'diagnoses.jsonl': [
    diagnosisRecord(0.75, { ...events[0], kind: 'diagnosis', task: 'gravité', label: 'x' }),
  ],
};
for (const [name, records] of Object.entries(files)) await save(join(run, name), records);
writeFileSync(join(run, 'states.jsonl'), '');
writeFileSync(join(run, 'unused.jsonl'), '');

async function save(path, records) {
  const file = createRecordFile(path, records[0].kind);
  await file.write(records);
  await file.close();
}

async function exported(topic, extension, selection = {}, folder = run) {
  const out = join(scratchFolder(), `out.${extension}`);
  const warnings = [];
  const reporter = { ...silent, warn: (text) => warnings.push(text) };
  const count = await exportTopic({ source: { run: folder }, topic, selection, out, reporter });
  return { out, count, warnings };
}

async function readParquet(path) {
  const connection = await (await DuckDBInstance.create()).connect();
  const result = await connection.runAndReadAll('FROM read_parquet($1)', [path]);
  const types = result.columnNames().map((name, i) => [name, `${result.columnType(i)}`]);
  return { rows: result.getRowObjects(), types: Object.fromEntries(types) };
}

test('a selection holds its start and not its end', async () => {
  const selection = { fromUs: events[1].timeUs, toUs: events[2].timeUs };
  const { out, warnings } = await exported('events', 'jsonl', selection);
  expect([readJsonLines(out), warnings]).toEqual([[withoutBulk(events[1])], []]);
});

test.each([
  ['events', { assets: ['coupon', 'cupon'] }, 3, 'events has no asset "cupon". It has coupon.'],
  ['hits', { sensors: ['7'] }, 0, `events has no sensor "7". It has ${NAMES.join(', ')}.`],
  ['hits', { toUs: 400e6 }, 0, expect.stringContaining('It runs from 2026-06-01T12:00:00.250Z to')],
])('%s says why %j misses', async (topic, selection, count, warning) => {
  expect(await exported(topic, 'csv', selection)).toMatchObject({ count, warnings: [warning] });
});

test('hits of a dated recording whose start is unknown come with a warning', async () => {
  const folder = scratchFolder();
  await save(join(folder, 'events.avro'), [events[0], { ...events[1], recordingStartUs: null }]);
  expect((await exported('hits', 'csv', {}, folder)).warnings).toEqual([
    expect.stringMatching(/^1 events do not say/),
  ]);
});

test('hits are the same rows in JSON lines, CSV and Avro', async () => {
  const rows = readJsonLines((await exported('hits', 'jsonl')).out);
  expect(rows.map(({ seconds }) => seconds)).toEqual([0.250001, 1.250001, 2.250001]);
  const [first] = parse(readFileSync((await exported('hits', 'csv')).out), { columns: true });
  expect(Object.keys(first)).toEqual(Object.keys(rows[0]));
  expect(first).toMatchObject({
    sensor: "'=1+1",
    time: '2026-06-01T12:00:00.250001Z',
    diagnosis_gravité: 'x',
  });
  const decoded = await collect(avro.createFileDecoder((await exported('hits', 'avro')).out));
  expect(decoded.map(Object.values)).toEqual(rows.map(Object.values));
});

test.each(['hits', 'events'])('Parquet of %s has real types', async (topic) => {
  const { rows, types } = await readParquet((await exported(topic, 'parquet')).out);
  expect(types).toMatchObject({ time: 'TIMESTAMP WITH TIME ZONE', counts: 'INTEGER', load: 'DOUBLE' });
  expect(rows.map(({ sensor, time, timeUs }) => [sensor, time.micros, timeUs])).toEqual(
    events.map(({ sensor, timeUs }) => [sensor, BigInt(timeUs), BigInt(timeUs)]),
  );
});

test('.xlsx has numbers, dates, names as text and a frozen header', async () => {
  const [sheet] = (await readXlsx(readFileSync((await exported('events', 'xlsx')).out))).sheets;
  const [header, ...rows] = sheet.rows;
  const column = (name) => rows.map((row) => row[header.indexOf(name)]);
  expect(column('sensor')).toEqual(NAMES);
  expect(column('signal.sampleRateHz')).toEqual([1e6, 1e6, 1e6]);
  expect(column('time')[0]).toEqual(new Date('2026-06-01T12:00:00.250Z'));
  expect(sheet.freezePane).toMatchObject({ rows: 1 });
});

test('an empty topic gives a Parquet file with no rows', async () => {
  const states = await readParquet((await exported('states', 'parquet')).out);
  expect(states).toMatchObject({ rows: [], types: { state: 'INTEGER' } });
  expect((await readParquet((await exported('unused', 'parquet')).out)).rows).toEqual([]);
});

test("a topic of the user's own has its records' columns, but no waveforms for Avro", async () => {
  expect(readJsonLines((await exported('copies', 'jsonl')).out)).toEqual(events.map(withoutBulk));
  await expect(exported('copies', 'avro')).rejects.toThrow(/not whole/);
});

test.each([
  [['sates', '--run', run], /no topic "sates". It has copies, diagnoses, events, states, unused.\n$/],
  [['hits', '--run', scratchFolder()], /is not the folder of a run/],
  [['hits', '--run', join(run, 'events.avro')], /is not a folder/],
  [['hits'], /--run FOLDER, or --brokers/],
  [['hits', '--run', run, '--namespace', 'site'], /cannot be used with/],
])('export %j is refused, and writes nothing', async (args, message) => {
  const out = join(scratchFolder(), 'out.csv');
  const { code, stderr } = await tryCrackle('export', ...args, '--out', out);
  expect([code, stderr, existsSync(out)]).toEqual([1, expect.stringMatching(message), false]);
});

test('a folder with the records of release 0.1.0 gives its hits', async () => {
  const { records } = decode(gunzipSync(readFileSync(new URL('0.1.0.cbor.gz', FIXTURES))));
  const stored = (kind) => records.find(({ json }) => JSON.parse(json).kind === kind);
  const schemas = readJsonLines(packageFile('schemas/history/0.1.0.jsonl'));
  const type = avro.Type.forSchema(schemas.find(({ name }) => name.endsWith('AeEvent')));
  const event = type.fromBuffer(Buffer.from(stored('event').message).subarray(10));
  const folder = join(scratchFolder(), 'run');
  mkdirSync(folder);
  const blocks = await collect(new avro.streams.BlockEncoder(type).end(event));
  writeFileSync(join(folder, 'events.avro'), Buffer.concat(blocks));
  const { eventId, timeUs } = event;
  const judged = { ...JSON.parse(stored('state').json), eventId, timeUs };
  writeFileSync(join(folder, 'states.jsonl'), JSON.stringify(judged));

  expect(readJsonLines((await exported('hits', 'jsonl', {}, folder)).out)).toMatchObject([
    { eventId, state: judged.state, seconds: timeUs / 1e6, amplitudeDb: event.amplitudeDb, load: event.load },
  ]);
});

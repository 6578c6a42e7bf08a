import { readFileSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createRecordFile, readRecordFile } from '../../src/storage/record-files.ts';
import { readJsonLines, scratchFolder } from '../support/command-line.ts';
import { collect } from '../support/drive.ts';
import { stateRecord } from '../support/records.ts';

async function written(name, kind, records) {
  const path = join(scratchFolder(), name);
  const file = createRecordFile(path, kind);
  await file.write(records);
  await file.close();
  return path;
}

const signal = {
  sampleRateHz: 1e6,
  format: 'int16',
  voltsPerCount: 1,
  calibrated: true,
  fullScaleVolts: null,
};
const origin = { asset: 'a', sensor: '1', runId: 'r', timeUs: 0 };
const fields = { kind: 'waveform', ...origin, firstSampleIndex: 0, trigger: null, load: null, label: null };
const chunks = Array.from({ length: 20 }, (_, i) => ({
  ...fields,
  signal: { ...signal, samples: Buffer.alloc(200_000, i) },
}));

test('JSON lines leave out the bulk arrays', async () => {
  expect(readJsonLines(await written('a.jsonl', 'waveform', chunks))).toEqual(
    chunks.map(() => ({ ...fields, signal })),
  );
});

test('Avro keeps them', async () => {
  const read = await collect(readRecordFile(await written('a.avro', 'waveform', chunks), 'waveform'));
  expect(read.map(({ signal }, i) => signal.samples.equals(chunks[i].signal.samples))).toEqual(
    chunks.map(() => true),
  );
});

test('an Avro file without records reads as empty', async () => {
  expect(await collect(readRecordFile(await written('a.avro', 'state', []), 'state'))).toEqual([]);
});

test('a cut Avro file is refused', async () => {
  const path = await written('a.avro', 'waveform', chunks);
  truncateSync(path, statSync(path).size - 1000);
  await expect(collect(readRecordFile(path, 'waveform'))).rejects.toThrow(/cut off at byte/);
});

test('an Avro file of other records is refused', async () => {
  const path = await written('a.avro', 'state', [stateRecord()]);
  await expect(collect(readRecordFile(path, 'event'))).rejects.toThrow(
    /not a whole Avro file of event records/,
  );
});

test('in CSV a name that looks like a formula stays text, and a negative number stays a number', async () => {
  const path = await written('a.csv', 'state', [stateRecord({ sensor: '=1+1', amplitudeDb: -3 })]);
  const [header, row] = readFileSync(path, 'utf8')
    .split('\n')
    .map((line) => line.split(','));
  expect(row[header.indexOf('sensor')]).toBe("'=1+1");
  expect(row[header.indexOf('amplitudeDb')]).toBe('-3');
});

test('CSV names nested fields by their path, and has a header even when empty', async () => {
  expect(readFileSync(await written('a.csv', 'waveform', []), 'utf8')).toContain(
    'signal.sampleRateHz,signal.format',
  );
});

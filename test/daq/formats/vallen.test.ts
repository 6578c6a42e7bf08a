import { chmodSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { deflateSync } from 'node:zlib';
import sqlite from 'node-sqlite3-wasm';
import { describe, expect, it } from 'vitest';
import { decodeFlac } from '../../../src/daq/formats/flac.ts';
import { CrackleError } from '../../../src/errors.ts';
import { bytesOf } from '../../../src/records/samples.ts';
import { scratchFolder } from '../../support/command-line.ts';
import { expectSafeWhenCorrupted, expectSafeWhenCut, sameCountOrWarned } from '../../support/damage.ts';
import { countsOf, readInput } from '../../support/recordings.ts';

const TONES = Array.from({ length: 64 }, (_, i) =>
  Math.round(1000 * Math.sin(i / 2) + 300 * Math.sin(i * 1.3)),
);
/** Those tones, as libFLAC encodes them. */
const FLAC = Buffer.from(
  '664c614380000022100010000000420000420ac440f000000040362936e270a869e88b7d650d0e4b200afff86908003fa0460000030003e40317b4a4851aa3b709006214489d5637dc18ad5f3122dee2b92a38cf3d28c24960811f682206930552e840ac37690597620c76aa',
  'hex',
);

function database(path, schema, fill) {
  const file = new sqlite.Database(path);
  file.exec(`PRAGMA page_size = 512; BEGIN; ${schema}`);
  fill(file);
  file.exec('COMMIT');
  file.close();
  return path;
}

/** Times are in ticks of 0.1 µs, and the rate is 1 MS/s. */
function tradb(rows, folder = scratchFolder()) {
  const schema = `
    CREATE TABLE tr_globalinfo (Key, Value); INSERT INTO tr_globalinfo VALUES ('TimeBase', '10000000');
    CREATE TABLE tr_params (ID, SetupID, ADC_µV, TR_mV); INSERT INTO tr_params VALUES (2, 1, 2, 0.004);
    CREATE TABLE tr_data (SetID INTEGER PRIMARY KEY, Time, ParamID, Chan, Pretrigger, Thr, SampleRate, Samples, DataFormat, Data)`;
  return database(join(folder, 'test.tradb'), schema, (file) => {
    for (const { time, channel = 1, pretrigger = 1, data } of rows) {
      const stored = Array.isArray(data) ? [data.length, 0, bytesOf(Int16Array.from(data))] : [64, 2, data];
      file.run('INSERT INTO tr_data VALUES (NULL, ?, 2, ?, ?, 50, 1000000, ?, ?, ?)', [
        time,
        channel,
        pretrigger,
        ...stored,
      ]);
    }
  });
}

function pridb(folder, note = 'TimeZone: +02:00 (W. Europe Standard Time)') {
  const schema = `
    CREATE TABLE acq_setup (ID, Data); CREATE TABLE ae_markers (SetID, Data); CREATE TABLE view_ae_data (SetID, SetType, Time, PA0, PA1);
    CREATE TABLE ae_fieldinfo (field, Unit); INSERT INTO ae_fieldinfo VALUES ('PA0', '[mV]'), ('PA1', '[kN]');
    INSERT INTO ae_markers VALUES (1, '2024-05-06 12:00:00'), (2, '${note}');
    INSERT INTO view_ae_data VALUES (1, 5, 0, NULL, NULL), (2, 4, 0, NULL, NULL), (3, 1, 0, 10, -1), (4, 1, 1, 20, -2)`;
  const setup = deflateSync('<AEChannel Channel="1" HWChannel="7"><AE DDT="400"/></AEChannel>');
  return database(join(folder, 'test.pridb'), schema, (file) =>
    file.run('INSERT INTO acq_setup VALUES (1, ?)', [setup]),
  );
}

const HITS = [
  { time: 15_000_003, data: FLAC },
  { time: 5_000_000, channel: 2, data: [1, -2, 3] },
];

describe('Vallen', () => {
  it.each([
    ['PA0', null],
    ['PA1', 1000],
  ])('gives each hit the start of the test, and the unit of %s', async (load, loadUnitNewtons) => {
    const folder = scratchFolder();
    pridb(folder);
    const { waveforms } = await readInput(tradb(HITS, folder), { load });
    const each = { recordingStartUs: Date.UTC(2024, 4, 6, 10) * 1000, loadUnitNewtons };
    expect(waveforms).toMatchObject([each, each]);
  });

  it.each([
    [undefined, 10],
    ['a label', 3],
  ])('takes the given time zone only if it states none (%s)', async (note, hour) => {
    const folder = scratchFolder();
    tradb(HITS, folder);
    pridb(folder, note);
    const { sources } = await readInput(folder, { timeZone: 'Asia/Tokyo' });
    expect(sources[0].startUs).toBe(Date.UTC(2024, 4, 6, hour) * 1000);
  });

  it('reads hits in order of time, with what the primary database adds', async () => {
    const folder = scratchFolder();
    tradb(HITS, folder);
    const primary = pridb(folder);
    writeFileSync(join(folder, 'test.vaex'), '<xml/>');
    chmodSync(folder, 0o555);
    const { waveforms, records, warnings } = await readInput(folder).finally(() => chmodSync(folder, 0o755));
    const startUs = Date.UTC(2024, 4, 6, 10) * 1000;
    expect(waveforms).toMatchObject([
      { sensor: '2', timeUs: startUs + 500_000, load: 10, signal: { voltsPerCount: 4e-6, calibrated: true } },
      {
        sensor: '1',
        timeUs: startUs + 1_500_000,
        load: 20,
        trigger: { thresholdDb: 40, hdtUs: 400, pretriggerSamples: 1 },
      },
    ]);
    expect(waveforms[1].trigger.fractionUs).toBeCloseTo(0.3);
    expect([countsOf(waveforms, '1'), countsOf(waveforms, '2'), warnings]).toEqual([TONES, [1, -2, 3], []]);
    expect((await readInput(primary)).records).toEqual(records);
    expect((await readInput(primary, { load: 'pa1' })).waveforms.map(({ load }) => load)).toEqual([-1, -2]);
    expect(readdirSync(folder)).toHaveLength(3);
  });

  it('joins records that follow each other into a continuous signal', async () => {
    const rows = [0, 20, 40, 100].map((time) => ({ time, pretrigger: 0, data: [time, 1] }));
    const { records, waveforms } = await readInput(tradb(rows));
    expect(waveforms.map(({ firstSampleIndex, trigger }) => trigger ?? firstSampleIndex)).toEqual([
      0, 2, 4, 10,
    ]);
    expect(records.filter(({ kind }) => kind === 'gap')).toMatchObject([{ timeUs: 6, untilUs: 10 }]);
  });

  it('leaves a damaged record out, and says so', async () => {
    const { waveforms, warnings } = await readInput(
      tradb([...HITS, { time: 0, data: FLAC.subarray(0, 80) }]),
    );
    expect(waveforms).toHaveLength(2);
    expect(warnings).toEqual([expect.stringMatching(/1 damaged records are left out, first set 3/)]);
  });

  it('says where the waveforms should be when a primary database is alone', async () => {
    await expect(readInput(pridb(scratchFolder()))).rejects.toThrow(/waveforms are in test.tradb/);
  });

  it('is never misread in silence when damaged', async () => {
    await expectSafeWhenCut(tradb(HITS), {}, 20);
    await expectSafeWhenCorrupted(tradb(HITS), sameCountOrWarned, {}, 60);
  });

  it('decodes FLAC rightly or not at all, whichever bit is flipped', () => {
    for (let bit = 0; bit < 8 * FLAC.length; bit++) {
      const changed = Buffer.from(FLAC);
      changed[bit >> 3] ^= 1 << (bit & 7);
      let samples: Int16Array;
      try {
        samples = decodeFlac(changed, TONES.length);
      } catch (error) {
        expect(error).toBeInstanceOf(CrackleError);
        continue;
      }
      expect([...samples]).toEqual(TONES);
    }
  });
});

import { appendFileSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { watchFolder } from '../../../src/daq/live/watched-folder.ts';
import { silent } from '../../../src/reporter.ts';
import { scratchFolder } from '../../support/command-line.ts';
import { drive, ofKind } from '../../support/drive.ts';
import { countsOf, saveWav } from '../../support/recordings.ts';

const NOON_S = Date.UTC(2026, 5, 1, 12) / 1000;
const ramp = (from, length = 1000) => Int16Array.from({ length }, (_, i) => from + i);

/** A folder whose notes outlive each watch, as Kafka's do. */
function watched(input = {}) {
  const folder = scratchFolder();
  const notes = new Map();
  const records = [];
  const warnings = [];
  return {
    folder,
    notes,
    records,
    warnings,
    counts: () => countsOf(ofKind(records, 'waveform')),
    async save(name, samples, atS) {
      utimesSync(await saveWav(join(folder, name), [samples]), atS, atS);
    },
    /** Starts a watch, and stops it once this file has been dealt with. */
    async until(file, settleS = 0.1) {
      const reporter = { ...silent, warn: (text) => warnings.push(text) };
      const options = {
        ...input,
        folder,
        name: 'blade',
        settleS,
        signal: AbortSignal.timeout(60_000),
        reporter,
      };
      for await (const delivery of watchFolder(options, new Map(notes))) {
        records.push(...delivery.records);
        for (const [key, note] of delivery.notes) {
          if (note === null) notes.delete(key);
          else notes.set(key, JSON.parse(JSON.stringify(note)));
        }
        if (delivery.notes.has(`file ${file}`)) return;
      }
    },
  };
}

describe.concurrent('a watched folder', () => {
  test('is one run across restarts, dated by its files, with pauses between them', async () => {
    const daq = watched();
    await daq.save('9.wav', ramp(0), NOON_S);
    await daq.save('10.wav', ramp(1000), NOON_S + 6);
    await daq.until('10.wav');
    await daq.save('11.wav', ramp(2000), NOON_S + 12);
    await daq.until('11.wav');

    expect(daq.counts()).toEqual([...ramp(0, 3000)]);
    expect(new Set(daq.records.map(({ asset, runId }) => `${asset} ${runId}`)).size).toBe(1);
    expect(
      ofKind(daq.records, 'waveform').map(({ timeUs, firstSampleIndex }) => [timeUs, firstSampleIndex]),
    ).toEqual([0, 6e6, 12e6].map((us) => [NOON_S * 1e6 - 1000 + us, us]));
    expect((await drive({ fft: {}, detect: {} }, daq.records)).notices).toEqual({});
  });

  test('keeps the times between hits that come as a file each, also across a restart', async () => {
    const daq = watched({ sampleRateHz: 1e6 });
    const save = (name, atS) => {
      writeFileSync(join(daq.folder, name), '0.5\n'.repeat(50));
      utimesSync(join(daq.folder, name), atS, atS);
      return daq.until(name);
    };
    await save('t_1_1_5000000.txt', NOON_S);
    await save('t_2_1_5000020.txt', NOON_S + 3);
    await save('t_1_2_5300000.txt', NOON_S + 4);
    await save('t_1_1_1000000.txt', NOON_S + 61);
    const times = ofKind(daq.records, 'waveform').map(({ timeUs }) => timeUs - NOON_S * 1e6);
    expect(times).toEqual([0, 20, 300_000, 61e6]);
  });

  test('waits for a half-written file, even behind a later one', async () => {
    const daq = watched();
    const whole = readFileSync(await saveWav(join(scratchFolder(), 'a.wav'), [ramp(0)]));
    writeFileSync(join(daq.folder, 'a.wav'), whole.subarray(0, 1000));
    await daq.save('b.wav', ramp(1000), Date.now() / 1000 + 60);
    const watching = daq.until('a.wav', 50);
    await sleep(2000);
    expect(daq.records).toEqual([]);
    appendFileSync(join(daq.folder, 'a.wav'), whole.subarray(1000));
    await watching;
    expect(daq.counts()).toEqual([...ramp(0)]);
    expect(daq.warnings).toEqual([]);
  });

  test('sends nothing of a touched file, the rest of a grown one, and all of a new one of that name', async () => {
    const daq = watched();
    for (const [i, samples] of [ramp(0, 3000), ramp(0, 3000), ramp(0, 4000), ramp(4000)].entries()) {
      await daq.save('ring.wav', samples, NOON_S + i);
      await daq.until('ring.wav');
    }
    expect(daq.counts()).toEqual([...ramp(0, 5000)]);
  });

  test('reports a file that stays unreadable, goes on, and forgets files that are removed', async () => {
    const daq = watched();
    writeFileSync(join(daq.folder, 'a.wav'), 'not a recording');
    await daq.save('b.wav', ramp(0), Date.now() / 1000 + 60);
    await daq.until('b.wav');
    expect(daq.warnings).toEqual([expect.stringMatching(/^not sent: .*a\.wav/)]);
    rmSync(join(daq.folder, 'b.wav'));
    await daq.until('b.wav');
    expect([...daq.notes.keys()]).toEqual(['position']);
  });
});

import { renameSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ofKind } from '../../support/drive.ts';
import { NOON_S, ramp, watched } from '../../support/watched-folder.ts';

// These notes are as release 0.1.0 stored them, for the files of `upgraded`. Never make them anew.
const RUN = '6871dda710c64e49';
const FILES = {
  'file 0.wav': { sizeBytes: 2044, modifiedMs: 1780315200000, head: '0773fcd62502a801', samples: 1000 },
  'file 1.wav': { sizeBytes: 2044, modifiedMs: 1780315201000, head: '3013916c3e939235', samples: 1000 },
  'file 2.wav': { sizeBytes: 2044, modifiedMs: 1780315202000, head: 'd1e577122e9b67df', samples: 1000 },
};
const AFTER_THE_THIRD = {
  runId: RUN,
  file: { name: '2.wav', head: 'd1e577122e9b67df', shiftUs: 1780315201999000 },
  sensors: { '["blade","1"]': { nextIndex: 2001000, endUs: 1780315202000000, indexShift: 2000000 } },
};
const INSIDE_A_FOURTH = {
  runId: RUN,
  file: { name: '3.wav', head: '875318883e90c53c', shiftUs: 1780315205000000 },
  sensors: { '["blade","1"]': { nextIndex: 9195304, endUs: 1780315209194304, indexShift: 5001000 } },
};

async function upgraded(position) {
  const daq = watched();
  for (const i of [0, 1, 2]) await daq.save(`${i}.wav`, ramp(1000 * i), NOON_S + i);
  for (const [key, note] of Object.entries({ ...FILES, position })) daq.notes.set(key, note);
  return daq;
}

describe.concurrent('a folder that release 0.1.0 watched', () => {
  test('goes on in its run with the next file', async () => {
    const daq = await upgraded(AFTER_THE_THIRD);
    await daq.save('3.wav', ramp(3000), NOON_S + 3);
    await daq.until('3.wav');
    expect(daq.counts()).toEqual([...ramp(3000)]);
    expect(ofKind(daq.records, 'waveform')).toMatchObject([{ runId: RUN, firstSampleIndex: 3e6 }]);
  });

  test('sends nothing of files that are renamed or touched', async () => {
    const daq = await upgraded(AFTER_THE_THIRD);
    renameSync(join(daq.folder, '0.wav'), join(daq.folder, 'zero.wav'));
    utimesSync(join(daq.folder, '1.wav'), NOON_S + 5, NOON_S + 5);
    renameSync(join(daq.folder, '2.wav'), join(daq.folder, 'two.wav'));
    await daq.save('3.wav', ramp(3000), NOON_S + 6);
    await daq.until('3.wav');
    expect(daq.counts()).toEqual([...ramp(3000)]);
  });

  test('sends the rest of a file that has grown', async () => {
    const daq = await upgraded(AFTER_THE_THIRD);
    daq.notes.set('file 3.wav', {
      ...FILES['file 0.wav'],
      sizeBytes: 6044,
      head: '875318883e90c53c',
      samples: 3000,
    });
    await daq.save('3.wav', ramp(3000, 4000), NOON_S + 10);
    await daq.until('3.wav');
    expect(daq.counts()).toEqual([...ramp(6000)]);
  });

  test('goes on inside the file in which it was stopped', async () => {
    const daq = await upgraded(INSIDE_A_FOURTH);
    const samples = ramp(3000, 5e6);
    await daq.save('3.wav', samples, NOON_S + 10);
    await daq.save('4.wav', ramp(0, 1), NOON_S + 11);
    await daq.until('4.wav');
    expect(
      daq
        .bytes()
        .subarray(0, -2)
        .equals(Buffer.from(samples.buffer, 2 * 4194304)),
    ).toBe(true);
    expect(daq.records[0]).toMatchObject({ runId: RUN, firstSampleIndex: 9195304, timeUs: 1780315209194304 });
  });
});

import {
  appendFileSync,
  copyFileSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test, vi } from 'vitest';
import { scratchFolder } from '../../support/command-line.ts';
import { drive, ofKind } from '../../support/drive.ts';
import { saveNpz, saveWav } from '../../support/recordings.ts';
import { NOON_S, ramp, watched } from '../../support/watched-folder.ts';

/** Files that fail to open, as on a Windows share while their writer holds them. */
const locked = vi.hoisted(() => new Set());
vi.mock('node:fs', async (original) => {
  const fs = await original<typeof import('node:fs')>();
  const busy = Object.assign(new Error('EBUSY: resource busy or locked'), { code: 'EBUSY', syscall: 'open' });
  const openSync = (path, flags) => {
    if (locked.has(path)) throw busy;
    return fs.openSync(path, flags);
  };
  return { ...fs, openSync };
});

const zeros = (length = 1000) => new Int16Array(length);
const wavOf = async (...channels) => readFileSync(await saveWav(join(scratchFolder(), 'a.wav'), channels));
/** The file as a copy leaves it that sets its size first, and has got this far. */
const preallocated = (bytes, written) => Buffer.concat([bytes.subarray(0, written)], bytes.length);
const soon = (check) => vi.waitFor(check, { timeout: 30_000 });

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
    const { topics, notices } = await drive({ fft: {}, detect: {} }, daq.records);
    expect(notices).toEqual({});
    const starts = ofKind(topics.fft, 'spectra').map(({ recordingStartUs }) => recordingStartUs);
    expect([...new Set(starts)]).toEqual([0, 6e6, 12e6].map((us) => NOON_S * 1e6 - 1000 + us));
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
    const timesOfTest = ofKind(daq.records, 'waveform').map((hit) => hit.timeUs - hit.recordingStartUs);
    expect(timesOfTest).toEqual([5_000_000, 5_000_020, 5_300_000, 1_000_000]);
  });

  test('sends a whole file after two seconds, and waits for a half-written one alone', async () => {
    const daq = watched();
    const whole = await wavOf(ramp(0));
    daq.write('a.wav', whole.subarray(0, 1000), NOON_S);
    await daq.save('b.wav', ramp(1000), NOON_S + 60);
    await daq.until('b.wav', 50);
    expect(daq.counts()).toEqual([...ramp(1000)]);
    appendFileSync(join(daq.folder, 'a.wav'), whole.subarray(1000));
    await daq.until('a.wav', 50);
    expect(daq.counts()).toEqual([...ramp(1000), ...ramp(0)]);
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

  test('begins a run of its own from the notes of another source, and sends nothing again', async () => {
    const daq = watched();
    await daq.save('a.wav', ramp(0), NOON_S);
    await daq.until('a.wav');
    daq.notes.get('position').source = 'another';
    await daq.save('b.wav', ramp(1000), NOON_S + 1);
    await daq.until('b.wav');
    expect(daq.counts()).toEqual([...ramp(0, 2000)]);
    expect(new Set(daq.records.map(({ runId }) => runId)).size).toBe(2);
  });

  test('reports a file that stays unreadable, and goes on', async () => {
    const daq = watched();
    writeFileSync(join(daq.folder, 'a.wav'), 'not a recording');
    await daq.save('b.wav', ramp(0), Date.now() / 1000 + 60);
    await daq.until('b.wav');
    expect(daq.warnings).toEqual([expect.stringContaining(`not sent: ${join(daq.folder, 'a.wav')}`)]);
  });

  test('waits for a folder that is away, and sends what is new in it', async () => {
    const daq = watched();
    await daq.save('a.wav', ramp(0), NOON_S);
    const watching = daq.until('b.wav');
    await soon(() => expect(daq.counts()).toHaveLength(1000));
    renameSync(daq.folder, `${daq.folder}-away`);
    await soon(() => expect(daq.warnings).toEqual([expect.stringContaining(`${daq.folder} cannot be read`)]));
    await saveWav(join(`${daq.folder}-away`, 'b.wav'), [ramp(1000)]);
    renameSync(`${daq.folder}-away`, daq.folder);
    await watching;
    expect(daq.counts()).toEqual([...ramp(0, 2000)]);
  });
});

describe.concurrent('the time of a watched file', () => {
  /** Sends files of 1 ms in this order, and gives where each ends, in seconds after noon. */
  async function endsOf(modifiedS) {
    const daq = watched();
    for (const [i, afterS] of modifiedS.entries()) {
      await daq.save(`${i}.wav`, ramp(1000 * i), NOON_S + afterS);
      await daq.until(`${i}.wav`);
    }
    const indices = ofKind(daq.records, 'waveform').map(({ firstSampleIndex }) => firstSampleIndex);
    expect(indices.every((index, i) => i === 0 || index >= indices[i - 1] + 1000)).toBe(true);
    expect(indices.at(-1)).toBeLessThan(1e9);
    return daq.fileEndsS();
  }

  test('is its own when it comes late', async () => {
    expect(await endsOf([0, 120, 60, 180])).toEqual([0, 120, 60, 180]);
  });

  test('is its own after one from the future', async () => {
    expect(await endsOf([0, 3e8, 60, 120])).toEqual([0, 3e8, 60, 120]);
  });

  test('follows the last in a backlog, and is its own again after it', async () => {
    const daq = watched({}, 100);
    for (const [i, afterS] of [0, 0, 0, 0, 10, 20].entries())
      await daq.save(`${i}.wav`, ramp(1000 * i), NOON_S + afterS);
    await daq.until('5.wav');
    expect(daq.fileEndsS()).toEqual([0, 10.001, 20.002, 30.003, 10, 20.001]);
  });

  test('never runs more than an hour ahead of a DAQ that is faster than its rate', async () => {
    const daq = watched({}, 1);
    for (let i = 0; i < 12; i++) await daq.save(`${i}.wav`, ramp(1000 * i), NOON_S + i);
    await daq.until('11.wav');
    const leadsS = daq.fileEndsS().map((endS, i) => endS - i);
    expect(Math.max(...leadsS)).toBeGreaterThan(2000);
    expect(Math.max(...leadsS)).toBeLessThanOrEqual(3600);
  });
});

describe.concurrent('the content of a watched folder is sent once', () => {
  test.each([
    ['a dead first channel', (from) => [zeros(3000), ramp(from, 3000)], '2'],
    ['leading zeros', (from) => [Int16Array.of(...zeros(3000), ...ramp(from, 3000))], '1'],
  ])('when a file with %s is rewritten', async (_, channelsFrom, sensor) => {
    const daq = watched();
    for (const i of [0, 1, 2]) {
      daq.write('ring.wav', await wavOf(...channelsFrom(1 + 3000 * i)), NOON_S + i);
      await daq.until('ring.wav');
    }
    expect(daq.counts(sensor).filter(Boolean)).toEqual([...ramp(1, 9000)]);
  });

  test('when the copy of a preallocated file stalls inside a sample, and without its zeros', async () => {
    const daq = watched();
    const whole = await wavOf(ramp(-3000, 2000), zeros(2000));
    daq.write('a.wav', preallocated(whole, whole.length - 3999), NOON_S);
    await daq.until('a.wav');
    expect(daq.counts()).toEqual([...ramp(-3000)]);
    expect(daq.counts('2')).toEqual([...zeros()]);
    await daq.save('b.wav', ramp(1), NOON_S + 6);
    await daq.until('b.wav');
    daq.write('a.wav', whole, NOON_S + 12);
    await daq.until('a.wav');
    expect(daq.counts()).toEqual([...ramp(-3000), ...ramp(1), ...ramp(-2000)]);
    expect(daq.counts('2')).toEqual([...zeros(2000)]);
    const [first, , rest] = ofKind(daq.records, 'waveform').filter(({ sensor }) => sensor === '1');
    expect(rest.timeUs - first.timeUs).toBe(1000);
  });

  test('when unwritten bytes would be samples at full scale', async () => {
    const daq = watched({ sampleRateHz: 1e6, sampleFormat: 'uint16' });
    const whole = Buffer.from(Uint16Array.from(ramp(0), (count) => count + 32_768).buffer);
    for (const [i, bytes] of [preallocated(whole, 1000), whole].entries()) {
      daq.write('a.raw', bytes, NOON_S + i);
      await daq.until('a.raw');
    }
    expect(daq.counts()).toEqual([...ramp(0)]);
  });

  test('and every file of a dead DAQ shows as flat', async () => {
    const daq = watched();
    for (const [i, name] of ['a.wav', 'b.wav', 'a.wav'].entries()) {
      await daq.save(name, zeros(), NOON_S + i);
      await daq.until(name);
    }
    const { output } = await drive({ fft: {} }, daq.records);
    expect(output.filter(({ reason, untilUs }) => reason === 'flatline' && untilUs)).toHaveLength(3);
  });

  test('when a file is renamed, moved, or comes back as a copy, also across restarts', async () => {
    const daq = watched();
    const at = (name) => join(daq.folder, name);
    const elsewhere = join(scratchFolder(), 'kept.wav');
    await daq.save('a.wav', ramp(0), NOON_S);
    await daq.save('other.wav', ramp(1000), NOON_S + 1);
    await daq.until('other.wav');
    renameSync(at('a.wav'), at('b.wav'));
    await daq.until('b.wav');
    mkdirSync(at('done'));
    renameSync(at('b.wav'), at('done/b.wav'));
    await daq.until('done/b.wav');
    renameSync(at('done/b.wav'), elsewhere);
    await daq.until('done/b.wav');
    copyFileSync(elsewhere, at('c.wav'));
    await daq.until('c.wav');
    expect(daq.counts()).toEqual([...ramp(0, 2000)]);
  });

  test('when files are rotated, and the new one is seen first', async () => {
    const daq = watched();
    await daq.save('now.wav', ramp(0), NOON_S);
    await daq.until('now.wav');
    renameSync(join(daq.folder, 'now.wav'), join(daq.folder, 'old.wav'));
    await daq.save('now.wav', ramp(1000), NOON_S - 3600);
    await daq.until('old.wav');
    expect(daq.counts()).toEqual([...ramp(0, 2000)]);
  });

  test('when a second copy over a sent file stalls', async () => {
    const daq = watched();
    const whole = await wavOf(ramp(1));
    daq.write('a.wav', whole, NOON_S);
    await daq.until('a.wav');
    daq.write('a.wav', whole.subarray(0, 1000), NOON_S + 1);
    await daq.save('b.wav', ramp(1001), NOON_S + 2);
    await daq.until('b.wav');
    daq.write('a.wav', whole, NOON_S + 3);
    await daq.until('a.wav');
    expect(daq.counts()).toEqual([...ramp(1, 2000)]);
  });

  test('but a recording that is played again beside its first file is new', async () => {
    const daq = watched();
    for (const i of [0, 1]) await daq.save(`${i}.wav`, ramp(0), NOON_S + i);
    await daq.until('1.wav');
    expect(daq.counts()).toEqual([...ramp(0), ...ramp(0)]);
  });

  test('when a file of hits grows after a later one, under another name', async () => {
    const daq = watched();
    const save = async (name, hits) => {
      await saveNpz(
        join(daq.folder, name),
        hits.map((hit) => ramp(1000 * hit)),
      );
      await daq.until(name);
    };
    await save('a.npz', [0, 1]);
    await save('b.npz', [2, 3]);
    rmSync(join(daq.folder, 'a.npz'));
    await save('c.npz', [0, 1, 4]);
    expect(daq.counts()).toEqual([...ramp(0, 5000)]);
    expect(ofKind((await drive({ fft: {}, detect: {} }, daq.records)).output, 'event')).toHaveLength(5);
  });

  test('when a file is locked for a while', async () => {
    const daq = watched();
    await daq.save('a.wav', ramp(1000), NOON_S);
    locked.add(join(daq.folder, 'a.wav'));
    await daq.save('b.wav', ramp(0), NOON_S + 1);
    const watching = daq.until('a.wav');
    await soon(() => expect(daq.counts()).toHaveLength(1000));
    await sleep(1500);
    locked.delete(join(daq.folder, 'a.wav'));
    await watching;
    expect(daq.counts()).toEqual([...ramp(0, 2000)]);
    expect(daq.warnings).toEqual([expect.stringContaining(`not sent: ${join(daq.folder, 'a.wav')}`)]);
  });

  test('when the publisher stops inside a file', async () => {
    const daq = watched();
    const samples = ramp(0, 5e6);
    await daq.save('a.wav', samples, NOON_S);
    await daq.until('a.wav');
    expect(daq.bytes().length).toBeLessThan(samples.byteLength);
    await daq.until('a.wav');
    expect(daq.bytes().equals(Buffer.from(samples.buffer))).toBe(true);
    expect(ofKind(daq.records, 'gap')).toMatchObject([{ reason: 'pause', untilUs: null }]);
  });
});

test('a watched folder forgets files that are long gone, but for the last 10,000', async () => {
  const daq = watched();
  const daysAgo = (days) => Date.now() - days * 86_400_000;
  for (let i = 0; i < 10_500; i++)
    daq.notes.set(`file old-${i}.wav`, { head: `${i}`, goneMs: daysAgo(3) + i });
  await daq.save('a.wav', ramp(0), NOON_S);
  await daq.until('a.wav');
  expect(daq.notes.size).toBe(10_000 + 2);
  expect([daq.notes.has('file old-499.wav'), daq.notes.has('file old-500.wav')]).toEqual([false, true]);
});

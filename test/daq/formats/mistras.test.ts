import { describe, expect, it } from 'vitest';
import { bytes, i16, saved, u64 } from '../../support/binary.ts';
import { scratchFolder } from '../../support/command-line.ts';
import { expectSafeWhenCorrupted } from '../../support/damage.ts';
import { countsOf, readInput } from '../../support/recordings.ts';

const message = (...body) => bytes(i16(bytes(body).length), body);
const time = (us) => bytes(u64(4 * us)).subarray(0, 6);
const samples = (value) => new Int16Array(1024).fill(value);
const waveform = (us, channel, value) => message(173, 1, time(us), channel, 0, samples(value));
const hit = (us, load) => message(1, time(us), 1, 55, 1, i16(load));

const SETUP = [
  message(41, 0, 0, 0, 'PCI2'),
  message(99, 'Thu May 27 10:53:54 2021\n\0'),
  message(42, 0, 0, 0, [
    message(5, 1, 6, 1),
    message(173, 42, 100, 0, 2, i16(1, 17), 0, i16(1, 0, 2000, 0, 0, -256, 10, 45)),
    message(20, 1, 40),
    message(22, 1, 45),
    message(24, 1, i16(100)),
    message(26, 1, i16(35)),
    message(23, 2, 20),
  ]),
];
const START_US = Date.UTC(2021, 4, 27, 10, 53, 54) * 1000;

describe('Mistras', () => {
  it('reads hits in order of time, with their setup and load, past unknown messages', async () => {
    const content = bytes(
      SETUP,
      waveform(900, 1, 5),
      hit(900, -3),
      message(222, 'new'),
      waveform(100, 2, 7),
      hit(100, 4),
    );
    const { waveforms, warnings } = await readInput(saved('a.DTA', content));
    const trigger = { pretriggerSamples: 256, thresholdDb: 45, hdtUs: 200, pdtUs: 35 };
    expect(waveforms).toMatchObject([
      {
        sensor: '2',
        timeUs: START_US + 100,
        load: 4,
        signal: { voltsPerCount: 1 / 32_768, calibrated: false },
      },
      {
        sensor: '1',
        load: -3,
        trigger,
        signal: { sampleRateHz: 2e6, voltsPerCount: 0.1 / 32_768, calibrated: true },
      },
    ]);
    expect([countsOf(waveforms), warnings]).toEqual([[...samples(5)], []]);
  });

  it('reads its date in the time zone that is given', async () => {
    const file = saved('a.dta', bytes(SETUP, waveform(2, 1, 0)));
    expect((await readInput(file, { timeZone: '+02:00' })).sources[0].startUs).toBe(START_US - 7200e6);
  });

  it('reads a load that passes mid-range as unsigned', async () => {
    const { waveforms } = await readInput(
      saved('a.dta', bytes(SETUP, hit(1, 32_000), hit(2, 33_000), waveform(2, 1, 0))),
    );
    expect(waveforms[0].load).toBe(33_000);
  });

  it('reads the older waveforms that state their length and carry features', async () => {
    const { waveforms } = await readInput(
      saved('a.dta', bytes(SETUP, message(173, 1, time(1), 1, 0, i16(1024), samples(9), 'features'))),
    );
    expect(countsOf(waveforms)).toEqual([...samples(9)]);
  });

  it('makes one recording of continuation files, and tells of parts that were not given', async () => {
    const folder = scratchFolder();
    const first = saved('a.DTA', bytes(SETUP, waveform(1, 1, 1), message(8, u64(0))), folder);
    const second = saved('a__2.DTA', bytes(message(8, u64(0), SETUP), waveform(2, 1, 2)), folder);
    const { waveforms, warnings } = await readInput(folder);
    expect(waveforms).toMatchObject([
      { asset: 'a' },
      { asset: 'a', runId: waveforms[0].runId, firstSampleIndex: 1024 },
    ]);
    expect(warnings).toEqual([]);
    expect((await readInput(first)).warnings).toEqual([expect.stringContaining('continues in a__2.DTA')]);
    expect((await readInput(second)).warnings).toEqual([expect.stringContaining('the part before')]);
  });

  it('gives the whole records of a file that is cut short, and where it ends', async () => {
    const content = bytes(SETUP, waveform(1, 1, 1), waveform(2, 1, 2));
    for (const missing of [1, 1000, 2057, 2059]) {
      const { waveforms, warnings } = await readInput(saved('a.dta', content.subarray(0, -missing)));
      expect(countsOf(waveforms)).toEqual([...samples(1)]);
      expect(warnings).toEqual([expect.stringContaining(`at byte ${content.length - 2060}`)]);
    }
  });

  it('loses no record in silence when a byte is changed', async () => {
    const path = saved('a.dta', bytes(SETUP, waveform(1, 1, 1), hit(1, 0), waveform(2, 1, 2)));
    await expectSafeWhenCorrupted(
      path,
      (read) => read.warnings.length > 0 || expect(read.waveforms).toHaveLength(2),
      {},
      100,
    );
  });
});

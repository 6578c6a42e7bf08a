import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { npyOf, writeNpz } from '../../../src/daq/writers/npz.ts';
import { scratchFolder } from '../../support/command-line.ts';
import { expectSafeWhenCorrupted, expectSafeWhenCut } from '../../support/damage.ts';
import { countsOf, readInput } from '../../support/recordings.ts';

const rows = { descr: '<i2', shape: [2, 3], pieces: [Int16Array.of(1, 2, 3, -4, 5, 6)] };

async function save(arrays, zipOptions) {
  const path = join(scratchFolder(), 'test.npz');
  const all = Object.entries({ waveforms: rows, sample_rate_hz: npyOf(2e6), ...arrays });
  await writeNpz(path, Object.fromEntries(all.filter(([, array]) => array)), zipOptions);
  return path;
}

describe('.npz', () => {
  it.each([{}, { compress: true }, { forceZip64Format: true }])(
    'reads triggered records, zipped as %o',
    async (zip) => {
      const columns = { volts_per_count: npyOf(0.5), time_s: npyOf([1.5, 2]), load: npyOf([10, 20]) };
      const { waveforms } = await readInput(await save({ ...columns, label: npyOf(['tøp', '💥']) }, zip));
      expect(countsOf(waveforms)).toEqual([1, 2, 3, -4, 5, 6]);
      expect(waveforms).toMatchObject([
        { asset: 'test', timeUs: 1_500_000, load: 10, label: 'tøp', trigger: { totalSamples: 3 } },
        {
          timeUs: 2_000_000,
          load: 20,
          label: '💥',
          signal: { sampleRateHz: 2e6, voltsPerCount: 0.5, calibrated: true },
        },
      ]);
    },
  );

  it.each([
    ['|i1', 'fe03', 'int16', [-2, 3]],
    ['|u1', 'fe03', 'int16', [254, 3]],
    ['>i2', 'fffe0003', 'int16', [-2, 3]],
    ['<u2', 'feff0300', 'float32', [65_534, 3]],
    ['>i4', 'fffffffe00010003', 'float32', [-2, 65_539]],
    ['<i8', 'feffffffffffffff0000000001000000', 'float32', [-2, 2 ** 32]],
    ['>u8', '80000000000000000000000000000003', 'float32', [2 ** 63, 3]],
    ['<f2', '00c10100', 'float32', [-2.5, 2 ** -24]],
    ['>f4', 'c02000003f800000', 'float32', [-2.5, 1]],
    ['>f8', 'c0040000000000003ff0000000000000', 'float32', [-2.5, 1]],
  ])('reads a continuous signal of %s', async (descr, hex, format, expected) => {
    const { waveforms } = await readInput(
      await save({ waveforms: { descr, shape: [2], pieces: [Buffer.from(hex, 'hex')] } }),
    );
    expect(countsOf(waveforms)).toEqual(expected);
    expect(waveforms).toMatchObject([{ trigger: null, signal: { format, calibrated: false } }]);
  });

  it('reads Fortran order', async () => {
    const { waveforms } = await readInput(await save({ waveforms: { ...rows, columnMajor: true } }));
    expect(countsOf(waveforms)).toEqual([1, 3, 5, 2, -4, 6]);
  });

  it('puts undated records a second apart, and takes numbers as labels', async () => {
    const { waveforms } = await readInput(await save({ label: npyOf([0, 7]) }));
    expect(waveforms).toMatchObject([
      { timeUs: 0, label: '0' },
      { timeUs: 1e6, label: '7' },
    ]);
  });

  it('sorts records by time, with their labels', async () => {
    const { waveforms } = await readInput(
      await save({ time_s: npyOf([2, 1]), label: npyOf(['late', 'early']) }),
    );
    expect(countsOf(waveforms)).toEqual([-4, 5, 6, 1, 2, 3]);
    expect(waveforms.map(({ label }) => label)).toEqual(['early', 'late']);
  });

  it('takes from the options only what the file lacks', async () => {
    const { waveforms, warnings } = await readInput(await save({}), { sampleRateHz: 5, voltsPerCount: 3 });
    expect(waveforms[0].signal).toMatchObject({ sampleRateHz: 2e6, voltsPerCount: 3, calibrated: true });
    expect(warnings).toEqual([expect.stringContaining('--sample-rate 5 is not used')]);
  });

  it.each([
    [{ sample_rate_hz: undefined }, /--sample-rate/],
    [{ sample_rate_hz: npyOf([1e6, 2e6]) }, /must be one value, and has 2/],
    [{ sample_rate_hz: npyOf(0) }, /sample rate of 0 Hz/],
    [{ waveforms: undefined, x: rows }, /no other signal among: sample_rate_hz, x/],
    [{ waveforms: { ...rows, shape: [2, 4] } }, /ends after 6 of its 8 values/],
    [{ waveforms: { ...rows, shape: [2, 2] } }, /more than the 4 values/],
    [{ waveforms: { ...rows, shape: [1e12, 3] } }, /ends after 6 of its 3000000000000 values/],
    [{ waveforms: { ...rows, descr: '<c8' } }, /has the type <c8/],
    [{ label: { ...rows, descr: '|O' } }, /pickled/],
    [{ time_s: npyOf([1, 2, 3]) }, /time_s has 3 values where 2/],
    [{ time_s: npyOf([1, Number.NaN]) }, /time_s\[1\] is NaN/],
  ])('says what is wrong (%#)', async (arrays, message) => {
    await expect(readInput(await save(arrays))).rejects.toThrow(message);
  });

  it.each([false, true])('is never misread when damaged (compressed: %s)', async (compress) => {
    const path = await save({ volts_per_count: npyOf(0.5), time_s: npyOf([1, 2]) }, { compress });
    const content = ({ waveforms }) => waveforms.map(({ timeUs, signal }) => ({ timeUs, signal }));
    await expectSafeWhenCut(path);
    await expectSafeWhenCorrupted(path, (read, whole) => expect(content(read)).toEqual(content(whole)));
  });
});

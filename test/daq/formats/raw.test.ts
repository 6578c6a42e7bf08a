import { describe, expect, it } from 'vitest';
import { bytes, i16, saved } from '../../support/binary.ts';
import { countsOf, readInput } from '../../support/recordings.ts';

const sampleRateHz = 1e6;

describe('raw binary', () => {
  it('is read as the options describe it, whatever its name', async () => {
    const path = saved('a.xyz', bytes('head', 0x80, 1, 0x7f, 0xff, 0x80, 2, 0, 0, 0x80));
    const options = { sampleRateHz, sampleFormat: 'uint16', bigEndian: true, channels: 2, headerBytes: 4 };
    const { waveforms, warnings } = await readInput(path, options);
    expect([countsOf(waveforms, '1'), countsOf(waveforms, '2')]).toEqual([
      [1, 2],
      [-1, -32_768],
    ]);
    expect(warnings).toEqual([expect.stringContaining('ends inside a frame')]);
  });

  it('is taken for int16 with a warning, unless it looks like floats', async () => {
    const tone = Array.from({ length: 200 }, (_, i) => 9000 * Math.sin(i));
    expect((await readInput(saved('a.dat', bytes(i16(...tone))), { sampleRateHz })).warnings).toEqual([
      expect.stringContaining('read as int16'),
    ]);
    await expect(readInput(saved('a.bin', bytes(Float32Array.from(tone))), { sampleRateHz })).rejects.toThrow(
      /--sample-format/,
    );
    await expect(readInput(saved('a.raw', bytes(i16(1))))).rejects.toThrow(/--sample-rate/);
  });

  it.each([
    ['int16', {}, 1 / 32_768, false],
    ['int16', { gainDb: 20 }, 0.1 / 32_768, false],
    ['int16', { voltsPerCount: 2, gainDb: 20 }, 0.2, true],
    ['float32', {}, 1, false],
    ['float32', { gainDb: 40 }, 0.01, true],
  ])(
    'of %s with %o has the scale %d, calibrated: %s',
    async (sampleFormat, options, voltsPerCount, calibrated) => {
      const { waveforms } = await readInput(saved('a.raw', bytes(i16(1, 2))), {
        sampleRateHz,
        sampleFormat,
        ...options,
      });
      expect(waveforms[0].signal).toMatchObject({ voltsPerCount, calibrated });
    },
  );
});

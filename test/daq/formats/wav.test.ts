import { readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { withWindow } from '../../../src/daq/file-window.ts';
import { readWavHeader } from '../../../src/daq/formats/wav-header.ts';
import { wavHeader } from '../../../src/daq/writers/wav.ts';
import { silent } from '../../../src/reporter.ts';
import { scratchFolder } from '../../support/command-line.ts';
import { expectSafeWhenCorrupted, expectSafeWhenCut, sameCountOrWarned } from '../../support/damage.ts';
import { countsOf, readInput, saveWav, voltsOf } from '../../support/recordings.ts';

const newPath = () => join(scratchFolder(), 'test.wav');

/** One channel at 8 kHz, laid out by hand. */
function wavOf(hex, { tag = 1, bytes = 2, big = false, extensible = false, stated, tail = '' } = {}) {
  const uint = (value, length) => {
    const field = Buffer.alloc(length);
    field[big ? 'writeUIntBE' : 'writeUIntLE'](value, 0, length);
    return field;
  };
  const data = Buffer.from(hex, 'hex');
  const fmt = [
    uint(extensible ? 0xfffe : tag, 2),
    uint(1, 2),
    uint(8000, 4),
    uint(8000 * bytes, 4),
    uint(bytes, 2),
    uint(8 * bytes, 2),
  ];
  if (extensible) fmt.push(uint(22, 2), uint(8 * bytes, 2), uint(0, 4), uint(tag, 4), Buffer.alloc(12));
  const parts = [
    big ? 'RIFX' : 'RIFF',
    uint(0, 4),
    'WAVEJUNK',
    uint(1, 4),
    'x\0fmt ',
    uint(extensible ? 40 : 16, 4),
    ...fmt,
  ];
  parts.push('data', uint(stated ?? data.length, 4), data, tail);
  const path = newPath();
  writeFileSync(path, Buffer.concat(parts.map((part) => Buffer.from(part))));
  return path;
}

describe('WAV', () => {
  it.each([
    [{ bytes: 1 }, '00c0', [-1, 0.5]],
    [{}, '00800040', [-1, 0.5]],
    [{ big: true }, '80004000', [-1, 0.5]],
    [{ bytes: 3 }, 'ffffff000040', [-(2 ** -23), 0.5]],
    [{ bytes: 3, big: true, extensible: true }, '800000400000', [-1, 0.5]],
    [{ bytes: 4 }, '0000008000000040', [-1, 0.5]],
    [{ bytes: 6 }, '000000000080000000000040', [-1, 0.5]],
    [{ tag: 3, bytes: 4, extensible: true }, '000020c00000803f', [-2.5, 1]],
    [{ tag: 3, bytes: 8, big: true }, 'c0040000000000003ff0000000000000', [-2.5, 1]],
    [{ tag: 6, bytes: 1 }, '2ad5', [-32_256 / 32_768, 8 / 32_768]],
    [{ tag: 7, bytes: 1 }, '00fe', [-32_124 / 32_768, 8 / 32_768]],
  ])('reads %o as a share of full scale', async (layout, hex, expected) => {
    const { waveforms, warnings } = await readInput(wavOf(hex, layout));
    expect(voltsOf(waveforms)).toEqual(expected);
    expect(waveforms[0].signal).toMatchObject({ sampleRateHz: 8000, calibrated: false });
    expect(warnings).toEqual([]);
  });

  it('interleaves its channels in order of time', async () => {
    const channels = [1, 2, 3].map((step) => Int16Array.from({ length: 140_000 }, (_, i) => i * step));
    const { waveforms } = await readInput(await saveWav(newPath(), channels, 1e6, 1e-6));
    expect(waveforms.map(({ sensor, timeUs }) => `${sensor}@${timeUs}`).join(' ')).toBe(
      '1@0 2@0 3@0 1@131072 2@131072 3@131072',
    );
    expect(countsOf(waveforms, '3').join()).toBe(channels[2].join());
    expect(waveforms[0].signal).toMatchObject({
      voltsPerCount: 1e-6,
      calibrated: true,
      fullScaleVolts: 0.032768,
    });
  });

  it.each([
    ['too large', { stated: 100 }, 1],
    ['zero', { stated: 0 }, 1],
    ['stale', { stated: 2 }, 1],
    ['unknown', { stated: 0xffff_ffff }, 0],
    ['right, with a chunk after it', { tail: 'cue \x02\0\0\0ab' }, 0],
  ])('finds the samples when their stated size is %s', async (_, layout, warningCount) => {
    const { waveforms, warnings } = await readInput(wavOf('010002000300', layout));
    expect(countsOf(waveforms)).toEqual([1, 2, 3]);
    expect(warnings).toHaveLength(warningCount);
  });

  it('finds the size of samples past 4 GiB, in RF64 and where it has wrapped', async () => {
    const frames = 2 ** 31 + 3;
    const rf64 = wavHeader({ channels: 1, frames, sampleRateHz: 1e6, format: 'int16' });
    for (const header of [rf64, readFileSync(wavOf('', { stated: 6 }))]) {
      const path = newPath();
      writeFileSync(path, header);
      truncateSync(path, header.length + 2 * frames);
      const read = withWindow(path, (file) => readWavHeader(file, { ...silent, warn: expect.unreachable }));
      expect(read.dataBytes).toBe(2 * frames);
    }
  });

  it('refuses a compressed coding by its number', async () => {
    await expect(readInput(wavOf('0000', { tag: 0x55 }))).rejects.toThrow(/coding 0x55/);
  });

  it('is never misread in silence when damaged', async () => {
    const path = await saveWav(newPath(), [Int16Array.of(1, 2, 3, 4, 5), Int16Array.of(6, 7, 8, 9, 10)]);
    await expectSafeWhenCut(path);
    await expectSafeWhenCorrupted(path, sameCountOrWarned);
  });
});

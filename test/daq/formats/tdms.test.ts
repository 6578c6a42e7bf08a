import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { withWindow } from '../../../src/daq/file-window.ts';
import { readSegments } from '../../../src/daq/formats/tdms-segments.ts';
import { silent } from '../../../src/reporter.ts';
import { bytes, f64, i16, saved, u32, u64 } from '../../support/binary.ts';
import { expectSafeWhenCorrupted, expectSafeWhenCut } from '../../support/damage.ts';
import { countsOf, readInput, voltsOf } from '../../support/recordings.ts';

const text = (value) => [u32(Buffer.byteLength(value)), value];
const typed = (value) =>
  value instanceof Date
    ? [u32(0x44), u64((value.getMilliseconds() / 1000) * 2 ** 64, Math.floor(value / 1000) + 2_082_844_800)]
    : typeof value === 'string'
      ? [u32(0x20), text(value)]
      : [u32(0x0a), f64(value)];
const int16s = (count) => [u32(20, 2, 1), u64(count)];
const channel = (name, index, properties = {}) => [
  text(`/'AE'/'${name}'`),
  index,
  u32(Object.keys(properties).length),
  Object.entries(properties).map(([key, value]) => [text(key), typed(value)]),
];

/** The flags are 4 for a new list of objects, 32 for interleaved data and 128 for DAQmx. */
function segment(channels, data, flags = 4) {
  const metadata = bytes(channels.length > 0 ? [u32(channels.length), channels] : []);
  const lengths = u64(metadata.length + bytes(data).length, metadata.length);
  return bytes('TDSm', u32(8 | flags | (channels.length > 0 ? 2 : 0), 4713), lengths, metadata, data);
}

const RATE = { wf_increment: 1e-6 };
const pair = (count) => [channel('a', int16s(count), RATE), channel('b', int16s(count), RATE)];
const read = (...segments) => readInput(saved('a.tdms', bytes(segments)));
const linear = (slope, intercept) => ({
  ...RATE,
  'NI_Scale[1]_Scale_Type': 'Linear',
  'NI_Scale[1]_Linear_Slope': slope,
  'NI_Scale[1]_Linear_Y_Intercept': intercept,
  'NI_Scale[1]_Linear_Input_Source': 0,
});

describe('TDMS', () => {
  it('gives the same samples however they are split into segments and chunks', async () => {
    const shape = fc.record({
      count: fc.integer({ min: 1, max: 70 }),
      chunks: fc.integer({ min: 1, max: 3 }),
      repeats: fc.nat(3),
      interleaved: fc.boolean(),
    });
    const property = fc.asyncProperty(fc.array(shape, { minLength: 1, maxLength: 5 }), async (shapes) => {
      let total = 0;
      const chunk = ({ count, interleaved }) => {
        const a = Array.from({ length: count }, () => ++total);
        return i16(
          ...(interleaved ? a.flatMap((value) => [value, -value]) : [...a, ...a.map((value) => -value)]),
        );
      };
      const segments = shapes.flatMap((one) =>
        Array.from({ length: 1 + one.repeats }, (_, i) =>
          segment(
            i === 0 ? pair(one.count) : [],
            Array.from({ length: one.chunks }, () => chunk(one)),
            one.interleaved ? 32 : 0,
          ),
        ),
      );
      const { waveforms, warnings } = await read(segments);
      expect(countsOf(waveforms, 'a')).toEqual(Array.from({ length: total }, (_, i) => i + 1));
      expect(countsOf(waveforms, 'b')).toEqual(Array.from({ length: total }, (_, i) => -i - 1));
      expect([waveforms.length, warnings]).toEqual([2, []]);
    });
    await fc.assert(property, { seed: 1, numRuns: 40 });
  });

  it('starts within the second, and gives the size of the unit of its load', async () => {
    const dated = { ...RATE, wf_start_time: new Date('2026-06-01T12:00:00.250Z') };
    const channels = [
      channel('a', int16s(1), dated),
      channel('Load', int16s(1), { ...dated, unit_string: 'kN' }),
    ];
    const { waveforms } = await read(segment(channels, i16(1, 7)));
    const timeUs = dated.wf_start_time * 1000;
    expect(waveforms).toMatchObject([{ timeUs, recordingStartUs: timeUs, load: 7, loadUnitNewtons: 1000 }]);
  });

  it('needs no memory for each of many tiny segments', () => {
    const path = saved(
      'a.tdms',
      Buffer.concat([segment(pair(1), i16(1, 2)), ...Array(50_000).fill(segment([], i16(1, 2), 0))]),
    );
    const objects = withWindow(path, (file) => readSegments(file, silent));
    expect(objects.get("/'AE'/'b'").extents).toMatchObject([{ chunks: 50_001 }]);
  });

  it('scales DAQmx raw data, and keeps int16 where the scale only multiplies', async () => {
    const daqmx = (byteOffset) => [u32(0x1269, 0xffff_ffff, 1), u64(2), u32(1, 3, 0, byteOffset, 0, 0, 1, 6)];
    const channels = [channel('a', daqmx(0), linear(0.5, 0)), channel('b', daqmx(4), linear(2, 1))];
    const { waveforms } = await readInput(
      saved('a.tdms', segment(channels, i16(1, 99, 3, 2, 99, 4), 4 | 32 | 128)),
      { gainDb: 0 },
    );
    expect([voltsOf(waveforms, 'a'), voltsOf(waveforms, 'b')]).toEqual([
      [0.5, 1],
      [7, 9],
    ]);
    expect(waveforms.map(({ signal }) => signal)).toMatchObject([
      { format: 'int16', calibrated: true },
      { format: 'float32' },
    ]);
  });

  it('takes its date, its pauses and its load from the file, and passes over text', async () => {
    const at = (seconds) => ({ ...RATE, wf_start_time: new Date(1e12 + 1000 * seconds) });
    const note = channel('note', [u32(28, 0x20, 1), u64(1, 6)]);
    const { records } = await read(
      segment(
        [note, channel('a', int16s(2), at(0)), channel('F', int16s(1), { ...at(0), unit_string: 'kN' })],
        [u32(2), 'hi', i16(1, 2, 7)],
      ),
      segment([channel('a', u32(0), at(6))], i16(3, 4)),
    );
    expect(records).toMatchObject([
      { sensor: 'a', timeUs: 1e15, load: 7 },
      { kind: 'gap', reason: 'pause', untilUs: 1e15 + 6e6 },
      { firstSampleIndex: 6e6 },
      { kind: 'end' },
    ]);
  });

  it('reads the last segment of a writer that was cut off', async () => {
    const content = segment(pair(2), i16(1, 2, 3, 4, 5, 6, 7));
    content.fill(0xff, 12, 20);
    const { waveforms, warnings } = await read(content);
    expect([countsOf(waveforms, 'a'), countsOf(waveforms, 'b')]).toEqual([
      [1, 2, 5, 6],
      [3, 4, 7],
    ]);
    expect(warnings).toEqual([expect.stringContaining('cut short')]);
  });

  it('asks for a rate that it lacks', async () => {
    await expect(read(segment([channel('a', int16s(1))], i16(1)))).rejects.toThrow(/--sample-rate/);
  });

  it('is never misread in silence when damaged', async () => {
    const path = saved('a.tdms', segment(pair(3), i16(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12)));
    await expectSafeWhenCut(path);
    const sizeOf = ({ waveforms }) => waveforms.reduce((sum, { signal }) => sum + signal.samples.length, 0);
    await expectSafeWhenCorrupted(
      path,
      (changed) => changed.warnings.length > 0 || expect(sizeOf(changed)).toBe(24),
    );
  });
});

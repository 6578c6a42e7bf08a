import { PassThrough, Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import * as fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { rawLayout } from '../../../src/daq/formats/raw.ts';
import { openRawStream } from '../../../src/daq/live/raw-stream.ts';
import { recordsOf } from '../../../src/daq/records.ts';
import { bytesOf } from '../../../src/records/samples.ts';
import { silent } from '../../../src/reporter.ts';
import { addHit, noise, quantised } from '../../support/continuous-signals.ts';
import { collect, drive, ofKind } from '../../support/drive.ts';
import { countsOf } from '../../support/recordings.ts';

const layout = rawLayout({ sampleRateHz: 1e6, channels: 2 }, silent);
const frames = bytesOf(Int16Array.from({ length: 200 }, (_, i) => (i % 2 ? -i : i)));

async function read(pieces, reporter = silent) {
  const recording = await openRawStream(Readable.from(pieces), layout, reporter);
  return collect(recordsOf(recording, { asset: 'a', runId: 'r' }, reporter));
}

test('the samples do not depend on where the bytes are cut', () =>
  fc.assert(
    fc.asyncProperty(fc.array(fc.nat(frames.length)), async (cuts) => {
      const edges = [0, ...cuts.sort((a, b) => a - b), frames.length];
      const waveforms = ofKind(
        await read(edges.slice(1).map((to, i) => frames.subarray(edges[i], to))),
        'waveform',
      );
      expect(countsOf(waveforms, '1')).toEqual(Array.from({ length: 100 }, (_, i) => 2 * i));
      expect(countsOf(waveforms, '2')).toEqual(Array.from({ length: 100 }, (_, i) => -2 * i - 1));
    }),
    { seed: 1, numRuns: 30 },
  ));

test('a silence is a gap, also in the middle of a frame', async () => {
  async function* pausing() {
    yield frames.subarray(0, 202);
    await sleep(1000);
    yield frames.subarray(202);
  }
  const records = await read(pausing());
  const gap = ofKind(records, 'gap').at(-1);
  expect(gap.reason).toBe('pause');
  expect(gap.untilUs - gap.timeUs).toBeGreaterThan(500_000);
  expect(countsOf(ofKind(records, 'waveform'), '1')).toEqual(Array.from({ length: 100 }, (_, i) => 2 * i));
});

test.each([
  ['on time', 3e6],
  ['far ahead of the clock', 3e3],
])('a hit is an event when a stream that is %s hangs in it', async (_, sampleRateHz) => {
  const signal = quantised(addHit(noise(100_001), 99_400, 20_000));
  const stream = new PassThrough();
  onTestFinished(() => void stream.destroy());
  for (const part of [signal.subarray(0, 90_000), signal.subarray(90_000)]) stream.write(bytesOf(part));
  const recording = await openRawStream(
    stream,
    rawLayout({ sampleRateHz, channels: 1, voltsPerCount: 1e-6 }, silent),
    silent,
  );
  const records = [];
  for await (const record of recordsOf(recording, { asset: 'a', runId: 'r' }, silent)) {
    if (records.push(record) && record.kind === 'gap') break;
  }
  const { output } = await drive({ fft: {}, detect: {} }, records);
  expect(ofKind(output, 'event')).toMatchObject([{ amplitudeDb: expect.closeTo(86, 0) }]);
});

test('a last frame that is cut is reported', async () => {
  const warnings = [];
  await read([frames.subarray(0, 399)], { ...silent, warn: (text) => warnings.push(text) });
  expect(warnings).toEqual(['the stream ended 3 bytes into a frame of 4.']);
});

test('a stream without bytes is no recording', async () => {
  expect(await openRawStream(Readable.from([]), layout, silent)).toBeUndefined();
});

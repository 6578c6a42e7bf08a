import { join } from 'node:path';
import { expect, test } from 'vitest';
import { simulateCoupon } from '../../src/daq/simulator/coupon.ts';
import { saved } from '../support/binary.ts';
import { scratchFolder } from '../support/command-line.ts';
import { collect, drive, ofKind } from '../support/drive.ts';
import { readInput, saveNpz } from '../support/recordings.ts';

const startUs = Date.UTC(2026, 5, 1, 12) * 1000;
const hits = [Int16Array.of(1, 9, -9), Int16Array.of(1, 9, -9)];
const eventsOf = async (records) => ofKind((await drive({ fft: {}, detect: {} }, records)).output, 'event');
const simulated = (options) =>
  collect(simulateCoupon({ durationS: 2, sensors: 1, startUs, ...options }).source.records());
const readNpz = async (columns) =>
  (await readInput(await saveNpz(join(scratchFolder(), 'a.npz'), hits, { sample_rate_hz: 1e6, ...columns })))
    .waveforms;

test.each([{}, { chunkSamples: 7001 }])(
  'events carry the start of their recording and the unit of its load: %j',
  async (options) => {
    const events = await eventsOf(await simulated(options));
    expect(new Set(events.map((event) => `${event.recordingStartUs} ${event.loadUnitNewtons}`))).toEqual(
      new Set([`${startUs} 1`]),
    );
  },
);

test('a producer may leave both out', async () => {
  const records = (await simulated()).map(({ recordingStartUs, loadUnitNewtons, ...rest }) => rest);
  expect((await eventsOf(records))[0]).toMatchObject({ recordingStartUs: null, loadUnitNewtons: null });
});

test('a column of times counts from its own zero, unless it holds dates', async () => {
  const starts = async (time_s) =>
    (await eventsOf(await readNpz({ time_s }))).map((hit) => hit.recordingStartUs);
  expect(await starts([30, 31])).toEqual([0, 0]);
  expect(await starts([startUs / 1e6, startUs / 1e6 + 1])).toEqual([startUs, startUs]);
});

test('an array file names the unit of its load in load_unit', async () => {
  expect((await eventsOf(await readNpz({ load: 2, load_unit: ['kN'] })))[0]).toMatchObject({
    load: 2,
    loadUnitNewtons: 1000,
  });
  expect((await readNpz({ load: 2 }))[0].loadUnitNewtons).toBeNull();
});

test.each([
  ['time (s),ae,Load (kN)', 1000],
  ['time (s),ae,Force [mN]', 0.001],
  ['time (s),ae,Force [MN]', 1e6],
  ['time,ae,load\ns,V,lbf', 4.4482216152605],
  ['time (s),ae,load_N', 1],
  ['time (s),ae,Load (mV)', null],
])('a table headed %j keeps its load, and gives its unit', async (heading, loadUnitNewtons) => {
  const rows = Array.from({ length: 64 }, (_, i) => `${(i / 1e6).toFixed(6)},${i % 3},2.5\n`);
  const { waveforms } = await readInput(saved('a.csv', Buffer.from(`${heading}\n${rows.join('')}`)));
  expect(waveforms).toMatchObject([{ sensor: 'ae', load: 2.5, loadUnitNewtons }]);
});

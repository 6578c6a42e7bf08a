/** What an event says of its waveform: the loudest sound, clipping and interference, through the default topology. */

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { percent } from '../../src/cli/table.ts';
import { openFeeds } from '../../src/feeds/feeds.ts';
import { fixedCatalog } from '../../src/models/catalog.ts';
import type { AeEvent, Alarm, Waveform } from '../../src/records/generated.ts';
import { loudestDbOf } from '../../src/records/loudest.ts';
import { float32Of, packSamples, type Samples, samplesOf } from '../../src/records/samples.ts';
import type { StreamRecord } from '../../src/records/stream.ts';
import { silent } from '../../src/reporter.ts';
import { EmbeddedRunner } from '../../src/runtime/embedded-runner.ts';
import { loadTopology, type Topology } from '../../src/runtime/topology-file.ts';
import { hasFlatTop } from '../../src/signal/flat-top.ts';
import { impulseIn } from '../../src/signal/impulse.ts';
import { Random } from '../../src/signal/random.ts';
import { Trace } from '../../src/signal/trace.ts';
import {
  add,
  anyHit,
  anySpike,
  CLIPPING_INPUTS,
  NOISE_COUNTS,
  recordOf,
  ringing,
  SPIKES,
  UNCLIPPED,
} from '../../test/support/clips-and-spikes.ts';
import { scratchFolder } from '../../test/support/command-line.ts';
import { chunksOf, noise, quantised, runEnd } from '../../test/support/continuous-signals.ts';
import { collect } from '../../test/support/drive.ts';
import { check, dataFiles, dataPath, figure, section } from '../lib/checks.ts';

interface Outcome {
  readonly events: AeEvent[];
  /** Every change of an alarm. */
  readonly alarms: Alarm[];
}

const SEEDS = 20;
const SAMPLES = 150_000;
const RATES_HZ = [50_000, 1e6];
const RUPTURE_DB = 90;
const composite = await loadTopology();
const random = new Random(1);
const folder = scratchFolder();

section('PLA ruptures, at any threshold and HDT');
const pla: StreamRecord[][] = [];
for (const path of dataFiles('pla', '.tradb')) pla.push(await recordsIn(path));
const p90 = await run(await recordsIn(dataPath('pla', 'P90_2.tradb')), await withEvent({ thresholdDb: 45 }));
check(
  'P90_2 at 45 dB keeps its two rupture hits, and has an alarm',
  ruptures(p90).length === 2 && hasRuptureAlarm(p90),
  `${ruptures(p90)
    .map(({ amplitudeDb }) => amplitudeDb.toFixed(1))
    .join(' and ')} dB; ${[...new Set(p90.alarms.map(({ rule }) => rule))].join(', ')}`,
);
const asRecorded = await runEach(pla, composite);
const expected = asRecorded.flatMap(ruptures);
const loudRecords = pla
  .flat()
  .filter(isWaveform)
  .filter((record) => peakDbOf(record) > RUPTURE_DB);
const loudCount = new Set(loudRecords.map(({ asset, sensor, timeUs }) => `${asset} ${sensor} ${timeUs}`))
  .size;
const sweep = { settings: 0, kept: 0, alarmed: 0, energyLossDb: 0, spectrumLossDb: 0 };
for (const thresholdDb of [20, 30, 40, 45, 50, 55, 60, 70, 80, 90, 100]) {
  for (const hdtUs of [10, 250, 2000]) {
    const outcomes = await runEach(pla, await withEvent({ thresholdDb, hdtUs }));
    const found = outcomes.flatMap(ruptures).filter(({ saturated }) => saturated);
    sweep.settings++;
    sweep.alarmed += outcomes.filter(hasRuptureAlarm).length;
    if (found.length !== loudCount) continue;
    sweep.kept++;
    for (const [i, event] of found.entries()) {
      sweep.energyLossDb = Math.max(
        sweep.energyLossDb,
        10 * Math.log10(expected[i].energyEu / event.energyEu),
      );
      sweep.spectrumLossDb = Math.max(sweep.spectrumLossDb, spectrumDb(expected[i]) - spectrumDb(event));
    }
  }
}
checkAll(
  `settings that keep all ${loudCount} records over ${RUPTURE_DB} dB, as saturated`,
  sweep.kept,
  sweep.settings,
);
checkAll('runs with an alarm at the break', sweep.alarmed, sweep.settings * pla.length);
check(
  "energy and spectrum stay within 3 dB of those at the instrument's settings",
  sweep.energyLossDb < 3 && sweep.spectrumLossDb < 3,
  `at worst ${sweep.energyLossDb.toFixed(1)} and ${sweep.spectrumLossDb.toFixed(1)} dB under`,
);

section('Simulated breaks that clip, 10 to 100 times over the limit, among ordinary hits');
for (const [name, { limit, record }] of Object.entries(CLIPPING_INPUTS)) {
  const passed = await countOf(async () => {
    const wave = anyHit(random, limit * random.uniform(10, 100));
    const signal = record(add(background(), 0.8 * SAMPLES, wave), random);
    const { events, alarms } = await run(streamOf([signal], 1e6));
    const saturated = events.filter((event) => event.saturated);
    const isAtBreak = ({ timeUs }: AeEvent | Alarm): boolean => timeUs > 0.79 * SAMPLES;
    return saturated.length > 0 && saturated.every(isAtBreak) && alarms.some(isAtBreak);
  });
  checkAll(`${name}: saturated, with an alarm`, passed, SEEDS);
}
for (const times of [1.2, 2, 3, 10]) {
  const found = Object.values(CLIPPING_INPUTS).flatMap(({ limit, record }) =>
    Array.from({ length: 100 }, () =>
      isFlat(record(recordOf(random, anyHit(random, times * limit)), random)),
    ),
  );
  figure(
    `flat tops found at ${times} times the limit`,
    `${percent(found.filter(Boolean).length / found.length)} of ${found.length}`,
  );
}

section('Simulated records that nothing has clipped');
for (const [name, make] of Object.entries(UNCLIPPED)) {
  const flat = Array.from({ length: 2000 }, () => isFlat(make(random)));
  checkNone(`${name} with a flat top`, flat.filter(Boolean).length, flat.length);
}

section('Simulated spikes on 2 to 4 channels, of either sign and unequal size, clipped or not');
for (const [name, shape] of Object.entries(SPIKES)) {
  const passed = await countOf(async () => {
    const spike = shape(random);
    const size = (): number => (random.below(2) ? 1 : -1) * random.uniform(5000, 40_000);
    const { events, alarms, channels } = await onAllChannels(() => spike.map(timesOf(size())));
    return events.filter(({ interference }) => interference).length === channels && alarms.length === 0;
  });
  checkAll(`${name}: marked, with no alarm`, passed, SEEDS);
}

section('Simulated breaks that reach all channels at once');
const isHeard = ({ events, alarms }: Outcome): boolean =>
  alarms.length > 0 && !events.some(({ interference }) => interference);
const clipped = await countOf(async () => {
  const wave = anyHit(random, random.uniform(1e5, 1e6));
  return isHeard(await onAllChannels(() => wave));
});
checkAll('clipped: not marked, with an alarm', clipped, SEEDS);
const unclipped = await countOf(async () => {
  const wave = anyHit(random, random.uniform(500, 30_000));
  return !(await onAllChannels(() => wave)).events.some(({ interference }) => interference);
});
checkAll('not clipped: not marked', unclipped, SEEDS);
const afterSpike = await countOf(async () => {
  const wave = add(new Float32Array(400), 0, anySpike(random).map(timesOf(30_000)));
  add(wave, 1 + random.below(100), ringing(random.uniform(1e5, 1e6)));
  const { events, alarms, channels } = await onAllChannels(() => wave);
  return (
    alarms.length > 0 && events.filter((event) => event.saturated && !event.interference).length >= channels
  );
});
checkAll('within 100 samples of a spike: not marked, with an alarm', afterSpike, SEEDS);

section('Real recordings: as they are, and 20 dB down and up and rounded again, with their range hidden');
const realSets = {
  PLA: dataFiles('pla', '.tradb'),
  CFRP: dataFiles('cfrp', '.npz'),
  'aluminium plate': dataFiles('plate-depth', '.npz'),
  'steel plate': [dataPath('vallen', 'steel-plate', 'sample.tradb')],
  bearing: [dataPath('vallen', 'bearing', 'bearing.tradb')],
  Mistras: dataFiles('mistras', '.DTA'),
};
for (const [name, paths] of Object.entries(realSets)) {
  // These inputs clip at 16 bits, but for the aluminium plate's, which clips at 1 V.
  const limit = name === 'aluminium plate' ? 10_000 : 32_767;
  const tally = { events: 0, atLimit: 0, found: 0, wrong: 0, impulses: 0 };
  for (const path of paths) {
    const records = await recordsIn(path);
    for (const gain of [1, 0.1, 10]) {
      for (const event of (await run(records.flatMap((record) => scaled(record, gain)))).events) {
        const samples = samplesOf(event.signal);
        const isAtLimit = samples.some((count) => Math.abs(count) >= 0.98 * gain * limit);
        tally.events++;
        tally.atLimit += Number(isAtLimit);
        tally[isAtLimit ? 'found' : 'wrong'] += Number(event.saturated);
        const isImpulse = impulseIn(new Trace(samples), event.signal.sampleRateHz) !== null;
        tally.impulses += Number(isImpulse || event.interference);
      }
    }
  }
  checkNone(`${name}, saturated under the limit`, tally.wrong, tally.events - tally.atLimit);
  checkNone(`${name}, taken for an impulse`, tally.impulses, tally.events);
  if (tally.atLimit > 0)
    figure('at the limit, and found by the flat top alone', `${tally.found} of ${tally.atLimit}`);
}

async function recordsIn(path: string): Promise<StreamRecord[]> {
  const [feed] = await openFeeds([path], {}, silent);
  return collect(feed.records());
}

async function withEvent(event: object): Promise<Topology> {
  const path = join(folder, 'topology.yaml');
  writeFileSync(path, JSON.stringify({ extends: 'composite', operators: { detect: { event } } }));
  return loadTopology(path);
}

async function run(input: StreamRecord[], topology = composite): Promise<Outcome> {
  const outcome: Outcome = { events: [], alarms: [] };
  for await (const { records } of new EmbeddedRunner(topology, fixedCatalog([])).run('waveforms', input)) {
    for (const record of records) {
      if (record.kind === 'event') outcome.events.push(record);
      if (record.kind === 'alarm') outcome.alarms.push(record);
    }
  }
  return outcome;
}

async function runEach(inputs: StreamRecord[][], topology: Topology): Promise<Outcome[]> {
  const outcomes: Outcome[] = [];
  for (const input of inputs) outcomes.push(await run(input, topology));
  return outcomes;
}

function ruptures({ events }: Outcome): AeEvent[] {
  return events.filter((event) => loudestDbOf(event) > RUPTURE_DB);
}

/** Whether the first rupture hit trips `loud-hit`, or finds it tripped. */
function hasRuptureAlarm(outcome: Outcome): boolean {
  const breakUs = Math.min(...ruptures(outcome).map(({ timeUs }) => timeUs));
  const latest = outcome.alarms.findLast(({ rule, timeUs }) => rule === 'loud-hit' && timeUs <= breakUs);
  return Number.isFinite(breakUs) && latest?.active === true;
}

function isWaveform(record: StreamRecord): record is Waveform {
  return record.kind === 'waveform';
}

function peakDbOf({ signal }: Waveform): number {
  let peak = 0;
  for (const count of samplesOf(signal)) peak = Math.max(peak, Math.abs(count));
  return 20 * Math.log10(1e6 * peak * signal.voltsPerCount);
}

function spectrumDb({ spectrum }: AeEvent): number {
  return 20 * Math.log10(Math.hypot(...float32Of(spectrum)));
}

/** As floats, which hide the range of 16 bits. They take twice the room, so each chunk becomes two. */
function scaled(record: StreamRecord, gain: number): StreamRecord[] {
  if (!isWaveform(record)) return [record];
  const { signal, trigger, firstSampleIndex, timeUs } = record;
  const samples = new Float32Array(samplesOf(signal)).map((count) => Math.round(gain * count));
  const half = samples.length >> 1;
  return [0, half].map((at) => ({
    ...record,
    timeUs: timeUs + (trigger ? 0 : Math.round((at * 1e6) / signal.sampleRateHz)),
    firstSampleIndex: firstSampleIndex + at,
    trigger: trigger && { ...trigger, partOffset: trigger.partOffset + at },
    signal: {
      ...signal,
      ...packSamples(at === 0 ? samples.subarray(0, half) : samples.subarray(half)),
      fullScaleVolts: null,
    },
  }));
}

function isFlat(samples: Samples): boolean {
  return hasFlatTop(new Trace(samples), 0);
}

function timesOf(factor: number): (value: number) => number {
  return (value) => factor * value;
}

/** Noise, with ten ordinary hits in its first three quarters. */
function background(): Float32Array {
  const signal = noise(SAMPLES, NOISE_COUNTS, random.uint32());
  for (let i = 0; i < 10; i++) add(signal, random.below(0.75 * SAMPLES), ringing(random.uniform(600, 1500)));
  return signal;
}

function streamOf(channels: Samples[], sampleRateHz: number): StreamRecord[] {
  const sensors = channels.map((_, i) => `${i + 1}`);
  const chunks = channels.flatMap((samples, i) => chunksOf(samples, { sensor: sensors[i], sampleRateHz }));
  const ends = sensors.map((sensor) => runEnd(Math.round((SAMPLES * 1e6) / sampleRateHz), { sensor }));
  return [...chunks.sort((a, b) => a.timeUs - b.timeUs), ...ends];
}

async function onAllChannels(wave: () => Float32Array): Promise<Outcome & { channels: number }> {
  const at = 0.8 * SAMPLES + random.below(1000);
  const signals = Array.from({ length: 2 + random.below(3) }, () => quantised(add(background(), at, wave())));
  return { ...(await run(streamOf(signals, RATES_HZ[random.below(2)]))), channels: signals.length };
}

async function countOf(trial: () => Promise<boolean>): Promise<number> {
  let passed = 0;
  for (let i = 0; i < SEEDS; i++) passed += Number(await trial());
  return passed;
}

function checkAll(claim: string, count: number, of: number): void {
  check(claim, of > 0 && count === of, `${count} of ${of}`);
}

function checkNone(what: string, count: number, of: number): void {
  check(`none: ${what}`, of > 0 && count === 0, `${count} of ${of}`);
}

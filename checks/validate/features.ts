/** The features of real hits against those that their instruments measured, and against OpenAE's test cases. */
import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { parse } from 'smol-toml';
import { percent } from '../../src/cli/table.ts';
import { openFeeds } from '../../src/feeds/feeds.ts';
import { eventsOf } from '../../src/feeds/read-events.ts';
import type { AeEvent, Trigger } from '../../src/records/generated.ts';
import { silent } from '../../src/reporter.ts';
import { loadTopology } from '../../src/runtime/topology-file.ts';
import { decibelsOf } from '../../src/signal/decibels.ts';
import { spectralFeatures, timeFeatures } from '../../src/signal/openae.ts';
import { collect } from '../../test/support/drive.ts';
import { check, dataFiles, dataPath, figure, section } from '../lib/checks.ts';
import { PythonPeer } from '../lib/python.ts';

type Row = Record<string, number>;
type Pair = [event: AeEvent, reference: Row];

const UNKNOWN = { thresholdDb: null, pretriggerSamples: null, hdtUs: null, pdtUs: null };
const topology = await loadTopology();
const vallenae = new PythonPeer('vallenae_hits.py');

section('Vallen steel plate, against the instrument');
const plate = await vallenPairs([dataPath('vallen', 'steel-plate', 'sample.tradb')]);
const share = (ours: number, theirs: number): number => 100 * (ours / theirs - 1);
checkWorst('energy', 0.001, '%', plate, ([event, hit]) => share(event.energyEu, hit.energy));
checkWorst('amplitude', 0.4, '%', plate, ([event, hit]) =>
  share(10 ** (event.amplitudeDb / 20), 1e6 * hit.amplitude),
);
// The tolerance is vallenae's own error, 1.51%, rounded.
const countsError = Math.max(...plate.map(([event, hit]) => Math.abs(share(event.counts, hit.counts))));
check('counts within 1.5%, to one decimal', countsError < 1.55, `at worst ${countsError.toFixed(2)}%`);
const fromVallenae = await vallenae.call<number[][]>(
  'measure_all',
  dataPath('vallen', 'steel-plate', 'sample.tradb'),
  250,
);
const [ourCounts, theirCounts] = [plate.map(([{ counts }]) => counts), fromVallenae.map((hit) => hit[3])].map(
  (all) => all.toSorted().join(', '),
);
check("counts equal to vallenae's", ourCounts === theirCounts, ourCounts);
checkWorst('rise time', 0.2, ' µs', plate, ([event, hit]) => event.riseTimeUs - 1e6 * hit.rise_time);
checkWorst('duration', 0.2, ' µs', plate, ([event, hit]) => event.durationUs - 1e6 * hit.duration);
checkWorst('signal strength', 0.5, '%', plate, ([event, hit]) =>
  share(event.signalStrengthNvs, hit.signal_strength),
);

section('PLA coupons, against the instrument');
const pla = await vallenPairs(dataFiles('pla', '.tradb'));
const plaAmplitude = ([event, hit]: Pair): number => event.amplitudeDb - decibelsOf(hit.amplitude);
checkShare('98% of amplitudes within 0.5 dB', 0.98, within(0.5, pla, plaAmplitude));
show(
  'durations within 1 µs',
  within(1, pla, ([event, hit]) => event.durationUs - 1e6 * hit.duration),
);
show(
  'energies within 1 dB',
  within(1, pla, ([event, hit]) => 10 * Math.log10(event.energyEu / hit.energy)),
);
const plaBlind = await vallenPairs(dataFiles('pla', '.tradb'), UNKNOWN);
show(
  'amplitudes within 0.5 dB, with threshold, pre-trigger and HDT hidden',
  within(0.5, plaBlind, plaAmplitude),
);
vallenae.close();

section("CFRP coupons, against AEwin's hit tables");
const cfrpAmplitude = ([event, hit]: Pair): number => event.amplitudeDb - hit.AMP;
checkShare('97% of amplitudes within 3 dB', 0.97, within(3, await aewinPairs(), cfrpAmplitude));
const cfrp = await aewinPairs({ thresholdDb: 45, hdtUs: 150, pdtUs: 35, sumsToLastCrossing: true });
show("with AEwin's settings, amplitudes within 3 dB", within(3, cfrp, cfrpAmplitude));
show(
  'rise times within 2 µs',
  within(2, cfrp, ([event, hit]) => event.riseTimeUs - hit.RISE),
);
show(
  'durations within 2 µs',
  within(2, cfrp, ([event, hit]) => event.durationUs - hit.DURATION),
);
show(
  'energies within 1 dB',
  within(1, cfrp, ([event, hit]) => 10 * Math.log10(event.energyEu / hit['ABS-ENERGY'])),
);
show(
  'counts within 2',
  within(2, cfrp, ([event, hit]) => event.counts - hit.COUN),
);

section('Pencil-lead breaks, one to a record, with no threshold given');
const breaks = await pairWithOwnEvents(dataFiles('plate-depth', '.npz'), { thresholdDb: -60, hdtUs: 1e6 });
checkWorst(
  "amplitude against the whole record's",
  0.01,
  ' dB',
  breaks,
  ([event, whole]) => event.amplitudeDb - whole.amplitudeDb,
);
checkWorst("energy against the whole record's", 1, '%', breaks, ([event, whole]) =>
  share(event.energyEu, whole.energyEu),
);

section('OpenAE');
const results = dataFiles('openae', '.toml').flatMap(openAeResults);
check(
  'every case passes',
  results.length > 0 && results.every(Boolean),
  `${results.filter(Boolean).length} of ${results.length}`,
);

/** The events of a recording, as if its instrument had said `told` of each record. */
async function eventsIn(path: string, told: Partial<Trigger> = {}): Promise<AeEvent[]> {
  const [feed] = await openFeeds([path], {}, silent);
  async function* records(): ReturnType<typeof feed.records> {
    for await (const record of feed.records()) {
      yield record.kind === 'waveform' && record.trigger
        ? { ...record, trigger: { ...record.trigger, ...told } }
        : record;
    }
  }
  return collect(eventsOf([{ ...feed, records }], topology, silent));
}

async function pairUp(
  paths: string[],
  references: (path: string) => Promise<(Row | null)[]>,
  told?: Partial<Trigger>,
): Promise<Pair[]> {
  const pairs: Pair[] = [];
  for (const path of paths) {
    const [events, rows] = [await eventsIn(path, told), await references(path)];
    if (events.length !== rows.length)
      throw new Error(`${path}: ${events.length} events for ${rows.length} hits`);
    for (const [i, row] of rows.entries()) if (row) pairs.push([events[i], row]);
  }
  return pairs;
}

function vallenPairs(paths: string[], told?: Partial<Trigger>): Promise<Pair[]> {
  return pairUp(paths, (path) => vallenae.call('instrument_hits', path), told);
}

function pairWithOwnEvents(paths: string[], told: Partial<Trigger>): Promise<Pair[]> {
  return pairUp(paths, async (path) =>
    (await eventsIn(path, told)).map(({ amplitudeDb, energyEu }) => ({ amplitudeDb, energyEu })),
  );
}

function aewinPairs(told?: Partial<Trigger>): Promise<Pair[]> {
  const table = async (path: string): Promise<Row[]> => {
    const text = readFileSync(
      dataPath('cfrp', 'vendor-hit-tables', `${basename(path, '.npz')}.TXT`),
      'latin1',
    );
    const [header, ...rows] = text
      .trim()
      .split('\n')
      .map((line) => line.trim().split(/\s+/));
    return rows
      .filter(([id]) => id === '1')
      .map((row) => Object.fromEntries(row.map((cell, i) => [header[i], Number(cell)])));
  };
  return pairUp(dataFiles('cfrp', '.npz'), table, told);
}

function within(tolerance: number, pairs: Pair[], error: (pair: Pair) => number): boolean[] {
  return pairs.map((pair) => Math.abs(error(pair)) <= tolerance);
}

function shareOf(passes: boolean[]): [share: number, text: string] {
  const passed = passes.filter(Boolean).length / passes.length;
  return [passed, `${percent(passed, 1)} of ${passes.length}`];
}

function show(name: string, passes: boolean[]): void {
  figure(name, shareOf(passes)[1]);
}

function checkShare(claim: string, least: number, passes: boolean[]): void {
  const [passed, text] = shareOf(passes);
  check(claim, passed >= least, text);
}

function checkWorst(
  name: string,
  tolerance: number,
  unit: string,
  pairs: Pair[],
  error: (pair: Pair) => number,
): void {
  const worst = Math.max(...pairs.map((pair) => Math.abs(error(pair))));
  const holds = pairs.length > 0 && Number(worst.toPrecision(9)) <= tolerance;
  check(
    `${name} within ${tolerance}${unit}`,
    holds,
    `at worst ${worst.toPrecision(3)}${unit} in ${pairs.length} hits`,
  );
}

interface OpenAeCase {
  input: { timedata?: number[]; spectrum?: number[]; samplerate?: number };
  params?: { fmin?: number; fmax?: number; rolloff?: number };
  result: number;
}

function openAeResults(path: string): boolean[] {
  const { feature, tests } = parse(readFileSync(path, 'utf8')) as unknown as {
    feature: string;
    tests: OpenAeCase[];
  };
  const name = feature.replace(/-(.)/g, (_, letter) => letter.toUpperCase());
  return tests.map(({ input: { timedata = [], spectrum = [], samplerate = 0 }, params = {}, result }) => {
    const { fmin: fromHz = 0, fmax: toHz = 0, rolloff = 0 } = params;
    const features: Row = {
      ...timeFeatures(Float32Array.from(timedata), samplerate),
      ...spectralFeatures(Float32Array.from(spectrum), samplerate, { fromHz, toHz, rolloff }),
    };
    return Object.is(features[name], result) || Math.abs(features[name] - result) <= 1e-6 * Math.abs(result);
  });
}

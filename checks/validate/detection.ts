/** The detectors on real hits, resampled to 1 MS/s and buried in simulated noise. */
import { basename } from 'node:path';
import { percent } from '../../src/cli/table.ts';
import { readEvents } from '../../src/feeds/read-events.ts';
import type { AeEvent } from '../../src/records/generated.ts';
import { float32Of, samplesOf } from '../../src/records/samples.ts';
import { resample } from '../../src/signal/resample.ts';
import { addTone, noise, quantised } from '../../test/support/continuous-signals.ts';
import { collect, ofKind } from '../../test/support/drive.ts';
import { NOISES } from '../../test/support/noises.ts';
import { check, dataFiles, figure, section } from '../lib/checks.ts';
import { listen } from '../lib/listen.ts';

/** In counts, which are microvolts. A sample is a microsecond. */
const NOISE_RMS = 20;
const SECOND = 1_000_000;
const HIT_SPACING = 4001;
const FALSE_RATES_HZ = [20_000, 100_000, 1_000_000, 2_000_000];

interface Tone {
  readonly amplitude: number;
  readonly frequencyHz: number;
}
const NO_TONE: Tone = { amplitude: 0, frequencyHz: 0 };
/** As strong as the noise. */
const TONE: Tone = { amplitude: Math.SQRT2 * NOISE_RMS, frequencyHz: 151_000 };

/** The length of a CFRP record. Longer ones are cut to it. */
const HIT_SAMPLES = 1434;

const coupons = await Promise.all(
  dataFiles('cfrp', '.npz').map(async (file) => ({ file, hits: await readHits([file]) })),
);
const cfrp = coupons.flatMap((coupon) => coupon.hits);
const hits = cfrp.map(({ shape }) => shape);
const hitNoise = noise(hits.length * HIT_SPACING, NOISE_RMS, 1);

section(`Sensitivity on ${hits.length} hits, as their peak over the noise RMS`);
const halfDb = await halfFoundDb((peakDb) => shareFound({}, TONE, peakDb));
check('half are found at 9.2 dB or less, with the tone', halfDb <= 9.2, `${halfDb.toFixed(1)} dB`);
const at11 = await shareFound({}, TONE, 11);
check('half are found at 11 dB by default, with the tone', at11 >= 0.5, percent(at11));
for (const tone of [
  { amplitude: 30 * NOISE_RMS, frequencyHz: 151_000 },
  { ...TONE, frequencyHz: 290_000 },
]) {
  const name = `with a tone of ${(tone.amplitude / NOISE_RMS).toFixed(1)} RMS at ${tone.frequencyHz / 1000} kHz`;
  figure(name, percent(await shareFound({}, tone, 11)));
}
for (const peakDb of [14, 20, 40]) {
  const times = await eventTimes({}, [buried(hitNoise, hits, TONE, peakDb)]);
  figure(
    `at ${peakDb} dB`,
    `${percent(countFound(times, hits.length) / hits.length)}, in ${times.length} events`,
  );
}

section('Other sets of hits: the peak at which half are found, with the tone');
const tenth = (rank: (hit: Hit) => number): Hit[] =>
  cfrp.toSorted((a, b) => rank(b) - rank(a)).slice(0, cfrp.length / 10);
const everyTenth = async (set: string, ending: string): Promise<Hit[]> =>
  (await readHits(dataFiles(set, ending))).filter((_, i) => i % 10 === 0);
for (const { file, hits } of coupons) {
  const loudest = hits.toSorted((a, b) => b.amplitudeDb - a.amplitudeDb).slice(0, hits.length / 4);
  const [allDb, loudestDb] = [await halfOf(hits), await halfOf(loudest)];
  const measured = `${allDb.toFixed(1)} dB, and ${loudestDb.toFixed(1)} dB for its loudest quarter`;
  check(`${basename(file, '.npz')} at 11 dB or less`, Math.max(allDb, loudestDb) <= 11, measured);
}
for (const [name, some] of [
  ['the loudest tenth of CFRP', tenth(({ amplitudeDb }) => amplitudeDb)],
  ['the lowest tenth, by peak frequency', tenth(({ peakFrequencyHz }) => -peakFrequencyHz)],
  ['the broadest tenth', tenth(({ bandwidthHz }) => bandwidthHz)],
  ['every tenth PLA hit', await everyTenth('pla', '.tradb')],
  ['every tenth pencil-lead break on a plate', await everyTenth('plate-depth', '.npz')],
] as const) {
  figure(name, `${(await halfOf(some)).toFixed(1)} dB`);
}

section('Against the amplitude detector, both set for one false event a day');
for (const [name, tone, leadDb] of [
  ['with the tone', TONE, 6],
  ['without it', NO_TONE, 5],
] as const) {
  const ours = await halfFoundDb((peakDb) => shareFound({}, tone, peakDb));
  const theirs = await halfFoundDb((peakDb) => shareFound(amplitudeDetector(tone, 1), tone, peakDb));
  const measured = `half found at ${ours.toFixed(1)} dB against ${theirs.toFixed(1)} dB`;
  check(`the default hears ${leadDb} dB weaker hits ${name}`, theirs - ours >= leadDb, measured);
}
// Nobody can count one a day, so the two formulas are checked at a rate that can be counted.
// The comparison would be unfair if the default overspent, or if the amplitude detector held back.
const spent = async (detector: object): Promise<number> =>
  (await eventTimes(detector, background(200, 1000))).length;
const [byDefault, byAmplitude] = [
  await spent({ falseEventsPerDay: 86_400 }),
  await spent(amplitudeDetector(TONE, 86_400)),
];
check('set for 200 false events, the default gives no more', byDefault <= 200, `${byDefault}`);
check('and the amplitude detector about as many', byAmplitude >= 160, `${byAmplitude}`);

section('False events in 20 million samples of other noises, when set for 100');
for (const [name, make] of Object.entries(NOISES)) {
  const samples = quantised(make(20_000_000));
  const counts: number[] = [];
  for (const sampleRateHz of FALSE_RATES_HZ) {
    const falseEventsPerDay = (100 * 86_400 * sampleRateHz) / samples.length;
    counts.push(ofKind(await listen({ falseEventsPerDay }, [samples], sampleRateHz), 'event').length);
  }
  check(
    `${name}, at ${FALSE_RATES_HZ.map((hz) => hz / 1000).join(', ')} kS/s`,
    Math.max(...counts) <= 100,
    counts.join(', '),
  );
}

section('Never deaf');
const probes = hits.filter((_, i) => i % 20 === 0);
const afterwards = (prelude: Float32Array) => async (peakDb: number) => {
  const probe = buried(hitNoise.subarray(0, probes.length * HIT_SPACING), probes, TONE, peakDb);
  const times = await eventTimes({}, [prelude, probe]);
  return (
    countFound(
      times.map((time) => time - prelude.length),
      probes.length,
    ) / probes.length
  );
};
const calm = withTone(noise(4 * SECOND, NOISE_RMS, 2), TONE);
const calmDb = await halfFoundDb(afterwards(calm));
for (const perSecond of [500, 2000, 20_000]) {
  const storm = calm.slice();
  for (let i = 0; i < 2 * perSecond; i++) {
    addScaled(storm, hits[i % hits.length], SECOND + Math.floor((i * SECOND) / perSecond), 30 + (i % 7) * 5);
  }
  const lossDb = (await halfFoundDb(afterwards(storm))) - calmDb;
  const during = (await eventTimes({}, [storm])).length;
  const measured = `${lossDb.toFixed(1)} dB lost; the storm's ${2 * perSecond} hits gave ${during} events`;
  check(`within 3 dB a second after ${perSecond} hits/s of 30 to 60 dB`, lossDb <= 3, measured);
}
const stepEvents: number[] = [];
for (let seed = 0; seed < 50; seed++) {
  const stepAt = 300_000 + 997 * seed;
  const signal = noise(SECOND, NOISE_RMS, 100 + seed).map((x, i) => (i < stepAt ? x : x * 10 ** (12 / 20)));
  stepEvents.push((await eventTimes({}, [withTone(signal, TONE)])).length);
}
const most = Math.max(...stepEvents);
check('a 12 dB step in the noise gives at most one event', most <= 1, `at most ${most} in 50 trials`);
const stuck = await listen({}, [quantised(calm.map((x) => x + 500).fill(0, 1_234_567, 1_734_567))]);
const gaps = ofKind(stuck, 'gap').map(
  ({ reason, timeUs, untilUs }) => `${reason} ${timeUs} to ${untilUs} µs`,
);
check(
  'constant samples are a gap, and no event',
  gaps.join() === 'flatline 1234567 to 1734567 µs' && ofKind(stuck, 'event').length === 0,
  `${gaps.join()}; ${ofKind(stuck, 'event').length} events`,
);

section('An hour of noise with the tone');
const falseEvents = (await eventTimes({}, background(3600, 10_000))).length;
check('no false event', falseEvents === 0, `${falseEvents}`);

interface Hit extends Pick<AeEvent, 'amplitudeDb' | 'peakFrequencyHz'> {
  /** At 1 MS/s, with a peak of 1. */
  readonly shape: Float32Array;
  /** The width of a flat spectrum with the same power and the same peak. */
  readonly bandwidthHz: number;
}

async function readHits(files: string[]): Promise<Hit[]> {
  const events: AeEvent[] = await collect(readEvents(files));
  return events.map(({ signal, amplitudeDb, peakFrequencyHz, spectrum, spectrumBinHz }) => {
    const samples = new Float32Array(samplesOf(signal));
    const offset = samples.reduce((sum, value) => sum + value, 0) / samples.length;
    const hit = resample(
      samples.map((value) => value - offset),
      signal.sampleRateHz,
      1e6,
    ).subarray(0, HIT_SAMPLES);
    const peak = Math.max(...hit.map(Math.abs));
    const power = float32Of(spectrum).map((magnitude) => magnitude ** 2);
    const bandwidthHz = (spectrumBinHz * power.reduce((sum, value) => sum + value, 0)) / Math.max(...power);
    return { shape: hit.map((value) => value / peak), amplitudeDb, peakFrequencyHz, bandwidthHz };
  });
}

/** A small set is buried several times, in other noise each time. */
function halfOf(some: readonly Hit[]): Promise<number> {
  const shapes = Array.from(
    { length: some.length * Math.ceil(300 / some.length) },
    (_, i) => some[i % some.length].shape,
  );
  return halfFoundDb((peakDb) => shareFound({}, TONE, peakDb, shapes));
}

function* background(seconds: number, seed: number): Generator<Float32Array> {
  // The tone fits a second exactly.
  const tone = withTone(new Float32Array(SECOND), TONE);
  for (let second = 0; second < seconds; second++) {
    const signal = noise(SECOND, NOISE_RMS, seed + second);
    for (let i = 0; i < SECOND; i++) signal[i] += tone[i];
    yield signal;
  }
}

function withTone(signal: Float32Array, { amplitude, frequencyHz }: Tone): Float32Array {
  return amplitude === 0 ? signal : addTone(signal, amplitude, frequencyHz / SECOND);
}

function addScaled(signal: Float32Array, hit: Float32Array, at: number, peakDb: number): void {
  const peak = NOISE_RMS * 10 ** (peakDb / 20);
  for (let i = 0; i < hit.length; i++) signal[at + i] += peak * hit[i];
}

function buried(base: Float32Array, some: readonly Float32Array[], tone: Tone, peakDb: number): Float32Array {
  const signal = withTone(base.slice(), tone);
  for (const [i, hit] of some.entries()) addScaled(signal, hit, i * HIT_SPACING + 1000, peakDb);
  return signal;
}

async function eventTimes(detector: object, signals: Iterable<Float32Array>): Promise<number[]> {
  function* counts(): Generator<Int16Array> {
    for (const signal of signals) yield quantised(signal);
  }
  return ofKind(await listen(detector, counts()), 'event').map(({ timeUs }) => timeUs);
}

/** How many of the buried hits have an event that starts within their record, or a window before it. */
function countFound(times: readonly number[], count: number): number {
  const within = times.filter((time) => time >= 0 && time % HIT_SPACING >= 800 && time % HIT_SPACING < 2500);
  return new Set(within.map((time) => Math.floor(time / HIT_SPACING)).filter((hit) => hit < count)).size;
}

async function shareFound(detector: object, tone: Tone, peakDb: number, some = hits): Promise<number> {
  const signal = buried(hitNoise.subarray(0, some.length * HIT_SPACING), some, tone, peakDb);
  return countFound(await eventTimes(detector, [signal]), some.length) / some.length;
}

async function halfFoundDb(shareAt: (peakDb: number) => Promise<number>): Promise<number> {
  let [low, high] = [0, 32];
  while (high - low > 0.1) {
    const middle = (low + high) / 2;
    if ((await shareAt(middle)) < 0.5) low = middle;
    else high = middle;
  }
  return (low + high) / 2;
}

/** The threshold, to the nearest count, that the tone plus Gaussian noise crosses this often. */
function amplitudeDetector({ amplitude }: Tone, falseEventsPerDay: number): object {
  // Mills' ratio: good to 0.1% from four deviations on.
  const tail = (z: number): number =>
    (Math.exp((-z * z) / 2) / (z * Math.sqrt(2 * Math.PI))) * (1 - z ** -2 + 3 * z ** -4);
  const tones = Array.from({ length: 360 }, (_, degree) => amplitude * Math.sin((degree * Math.PI) / 180));
  for (let threshold = amplitude + 3 * NOISE_RMS; ; threshold++) {
    // Rounded samples pass a threshold between two counts when the signal passes it.
    const edge = Math.floor(threshold) + 0.5;
    const share = tones.reduce((sum, tone) => sum + (2 * tail((edge - tone) / NOISE_RMS)) / 360, 0);
    if (share * SECOND * 86_400 <= falseEventsPerDay * 1.1) {
      return { detector: 'amplitude', thresholdDb: 20 * Math.log10(edge) };
    }
  }
}

/** Simulated mains hum through the default topology: it raises no alarm, and hides neither hits nor rising emission. */
import { fixedCatalog } from '../../src/models/catalog.ts';
import type { AeEvent, Alarm, Waveform } from '../../src/records/generated.ts';
import { EmbeddedRunner } from '../../src/runtime/embedded-runner.ts';
import { loadTopology } from '../../src/runtime/topology-file.ts';
import { Random } from '../../src/signal/random.ts';
import { addHit, chunksOf, noise, quantised } from '../../test/support/continuous-signals.ts';
import { humCycle } from '../../test/support/hum.ts';
import { check, figure, section } from '../lib/checks.ts';

/** Sample rates, and how many seeds each gets. */
const RATES = [
  [20_000, 40],
  [44_100, 20],
  [50_000, 20],
  [100_000, 10],
  [250_000, 6],
  [500_000, 4],
  [1_000_000, 4],
  [5_000_000, 2],
];
/** `level` is armed after 20 s. */
const ONSET_S = 22;
const HITS_PER_SECOND = 10;
/** Hits of this peak over the noise RMS are near the threshold. Every other one is loud. */
const WEAK_DB = 8;
const LOUD_DB = 34;

interface Scene {
  readonly sampleRateHz: number;
  readonly seconds: number;
  readonly noiseRms: number;
  /** The hum in counts at a sample. */
  hum(index: number): number;
  /** The RMS of the continuous emission at a time, over that of the noise. */
  emission(seconds: number): number;
}

const topology = await loadTopology();

for (const [sampleRateHz, seeds] of RATES) {
  section(`${sampleRateHz / 1000} kS/s, ${seeds} seeds`);
  const alarms: string[] = [];
  const [found, foundWithout, errorsDb, risesDb]: number[][] = [[], [], [], []];
  let [shiftDb, strays] = [0, 0];
  for (let seed = 0; seed < seeds; seed++) {
    const random = new Random(sampleRateHz + seed);
    const noiseRms = 5 * 8 ** random.uniform();
    const scene = {
      sampleRateHz,
      seconds: ONSET_S + 8,
      noiseRms,
      hum: humOf(random, sampleRateHz, seed),
      emission: () => 0,
    };
    const [humming, calm] = [await hear(scene, seed), await hear({ ...scene, hum: () => 0 }, seed)];
    alarms.push(...humming.alarms.map(({ rule }) => `${rule} (seed ${seed})`));
    found.push(...humming.hits.filter(Boolean).map(({ amplitudeDb }) => amplitudeDb));
    foundWithout.push(...calm.hits.filter(Boolean).map(({ amplitudeDb }) => amplitudeDb));
    for (const [i, hit] of humming.hits.entries()) {
      if (hit && calm.hits[i] && i % 2 === 1)
        errorsDb.push(Math.abs(hit.amplitudeDb - calm.hits[i].amplitudeDb));
    }
    shiftDb = Math.max(shiftDb, ...humming.floorsDb.map((db, i) => Math.abs(db - calm.floorsDb[i])));
    strays = Math.max(strays, humming.strays);

    // The level rises by 1 dB a second, with the hum and, on every fourth seed, without.
    const emission = (seconds: number): number => Math.sqrt(10 ** (Math.max(0, seconds - ONSET_S) / 10) - 1);
    const rising = { ...scene, seconds: ONSET_S + 11, emission, ...(seed % 4 === 3 && { hum: () => 0 }) };
    const tripped = (await hear(rising, seed)).alarms.find(({ rule }) => rule === 'level');
    risesDb.push((tripped?.timeUs ?? Number.POSITIVE_INFINITY) / 1e6 - ONSET_S);
  }
  check('hum raises no alarm', alarms.length === 0, alarms.join(', ') || 'none');
  check('and moves the noise floor by under 1 dB', shiftDb < 1, `${shiftDb.toFixed(2)} dB at most`);
  check(
    `99% as many hits of ${WEAK_DB} and ${LOUD_DB} dB are found as without it`,
    found.length >= 0.99 * foundWithout.length && found.length > 0,
    `${found.length} against ${foundWithout.length}`,
  );
  const errorDb = Math.max(...errorsDb);
  check('the louder keep their amplitude within 1.5 dB', errorDb <= 1.5, `${errorDb.toFixed(2)} dB at most`);
  figure('other events', `${strays} at most in a run`);
  const [soonest, latest] = [Math.min(...risesDb), Math.max(...risesDb)];
  check(
    'emission rising 1 dB/s trips `level` within 10 dB',
    soonest > 0 && latest < 10,
    `at ${soonest} to ${latest} dB`,
  );
}

/**
 * Hum of 50 or 60 Hz, off by up to 0.2 Hz, with up to 20 harmonics, and a peak from 300 counts to 85% of full scale.
 * By turns it is switched on at any phase, grows over 1 to 5 s, is switched on and off, or is there from the start.
 */
function humOf(random: Random, sampleRateHz: number, seed: number): (index: number) => number {
  const mainsHz = (random.below(2) ? 50 : 60) + random.uniform(-0.2, 0.2);
  const peak = seed % 3 === 0 ? 28_000 : 300 * (28_000 / 300) ** random.uniform();
  const cycle = humCycle(peak, 1 + random.below(20), random);
  const [onS, rampS] = [ONSET_S + random.uniform(), random.uniform(1, 5)];
  const envelope = [
    (seconds: number) => Number(seconds >= onS),
    (seconds: number) => Math.min(1, Math.max(0, seconds - onS) / rampS),
    (seconds: number) => Number(seconds >= onS && seconds < onS + rampS),
    () => 1,
  ][seed % 4];
  return (index) => {
    const share = envelope(index / sampleRateHz);
    return share && share * cycle((index * mainsHz) / sampleRateHz);
  };
}

function* chunks(
  { sampleRateHz, seconds, noiseRms, hum, emission }: Scene,
  seed: number,
): Generator<Waveform> {
  const length = sampleRateHz / HITS_PER_SECOND;
  for (let part = 0; part < seconds * HITS_PER_SECOND; part++) {
    const rms = noiseRms * Math.hypot(1, emission(part / HITS_PER_SECOND));
    const signal = noise(length, rms, 1000 * seed + part);
    const random = new Random(part);
    const peak = noiseRms * 10 ** ((part % 2 ? LOUD_DB : WEAK_DB) / 20);
    addHit(signal, Math.round(length * random.uniform(0.4, 0.6)), peak, {
      frequency: random.uniform(0.15, 0.4),
      decay: Math.max(40, Math.round(40e-6 * sampleRateHz)),
    });
    for (let i = 0; i < length; i++) signal[i] += hum(part * length + i);
    yield* chunksOf(quantised(signal), { sampleRateHz, index: part * length });
  }
}

/** `hits` has the event of each hit after `ONSET_S`, if it was found. `strays` counts the other events. */
async function hear(
  scene: Scene,
  seed: number,
): Promise<{ alarms: Alarm[]; hits: AeEvent[]; strays: number; floorsDb: number[] }> {
  const heard = { alarms: [] as Alarm[], hits: [] as AeEvent[], strays: 0, floorsDb: [] as number[] };
  const runner = new EmbeddedRunner(topology, fixedCatalog([]));
  for await (const { topic, records } of runner.run('waveforms', chunks(scene, seed))) {
    for (const record of records) {
      if (record.kind === 'alarm' && record.change === 'raised') heard.alarms.push(record);
      if (topic !== 'events') continue;
      if (record.kind === 'progress' && record.noiseFloorDb !== null)
        heard.floorsDb.push(record.noiseFloorDb);
      if (record.kind !== 'event' || record.timeUs < ONSET_S * 1e6) continue;
      const parts = (record.timeUs / 1e6 - ONSET_S) * HITS_PER_SECOND;
      const part = Math.floor(parts);
      const dueAt = new Random(ONSET_S * HITS_PER_SECOND + part).uniform(0.4, 0.6);
      const lateSamples = ((parts - part - dueAt) * scene.sampleRateHz) / HITS_PER_SECOND;
      if (Math.abs(lateSamples) < Math.max(64, 128e-6 * scene.sampleRateHz)) heard.hits[part] ??= record;
      else heard.strays++;
    }
  }
  return heard;
}

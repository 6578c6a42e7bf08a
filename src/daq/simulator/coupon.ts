/** A seeded simulation of a composite coupon that is pulled until it breaks. */
import { createHash } from 'node:crypto';
import { CrackleError } from '../../errors.ts';
import { MAX_CHUNK_BYTES } from '../../records/stream.ts';
import { silent } from '../../reporter.ts';
import { Random } from '../../signal/random.ts';
import { numberedSensors } from '../frames.ts';
import type { Source } from '../inputs.ts';
import type { Block } from '../recording.ts';
import { recordsOf } from '../records.ts';
import { drawHits, GAUGE_LENGTH_M, HIT_SPACING_US, type SimulatedHit } from './damage.ts';
import { drawBackground, SCALE, SimulatedSensor, WAVE_SPEED_M_PER_S } from './sensor.ts';

export interface CouponOptions {
  seed?: number;
  /** Pauses included. A recording that would end in a pause ends where that begins. */
  durationS?: number;
  /** Spread evenly along the coupon, and named 1, 2, … */
  sensors?: number;
  asset?: string;
  /** While the coupon is sound. The rate grows fourfold up to the rupture. */
  hitsPerSecond?: number;
  /** Microseconds from the epoch. */
  startUs?: number;
  /** False keeps the coupon sound to the end. */
  fails?: boolean;
  /** False records without the first paper's duty cycle of 5 s on and 1 s off. */
  pauses?: boolean;
  chunkSamples?: number;
}

export interface CouponTruth {
  /** Every hit that was recorded, in order. All times count from the same origin as the records'. */
  hits: SimulatedHit[];
  /** When the damage begins to move toward the severe modes. Null if the coupon stays sound. */
  onsetUs: number | null;
  ruptureUs: number | null;
  sensors: { name: string; positionM: number }[];
  waveSpeedMPerS: number;
}

export interface Coupon {
  /** The continuous signal of every sensor. */
  source: Source;
  /** The same hits as triggered records of the first sensor, labelled minor or severe. */
  labelledHits: Source;
  truth: CouponTruth;
}

export const HIT_SAMPLES = 1024;
export const PRETRIGGER_SAMPLES = 64;
const ON_US = 5e6;
const CYCLE_US = 6e6;
const ONSET_SHARE = 0.55;
const RING_DOWN_US = 20_000;
const FINAL_LOAD_N = 15_000;
const MAX_HITS = 4e6;

export function simulateCoupon({
  seed = 1,
  durationS = 60,
  sensors: sensorCount = 2,
  asset = 'simulated-coupon',
  hitsPerSecond = 40,
  startUs = 0,
  fails = true,
  pauses = true,
  chunkSamples = MAX_CHUNK_BYTES / 2,
}: CouponOptions = {}): Coupon {
  checkRange('duration in seconds', durationS, 0.1, 1e6);
  checkRange('number of sensors', sensorCount, 1, 256);
  checkRange('rate of hits per second', hitsPerSecond, 0, 1e6 / HIT_SPACING_US);
  checkRange('duration times the rate of hits', durationS * hitsPerSecond, 0, MAX_HITS);
  checkRange('chunk size', chunkSamples, 1, Number.POSITIVE_INFINITY);

  const spans = recordedSpans(Math.round(durationS * 1e6), pauses);
  const endUs = spans[spans.length - 1].toUs;
  const failure = fails
    ? { onsetUs: Math.round(ONSET_SHARE * endUs), ruptureUs: endUs - RING_DOWN_US }
    : undefined;
  const random = new Random(seed);
  const background = drawBackground(random);
  const hits = drawHits({ hitsPerSecond, endUs, failure }, random).filter(({ timeUs }) => {
    const sinceOnUs = timeUs % CYCLE_US;
    return !pauses || (sinceOnUs >= HIT_SPACING_US && sinceOnUs <= ON_US - HIT_SPACING_US);
  });
  const sensors = numberedSensors(sensorCount).map((name, i) => {
    const positionM = (GAUGE_LENGTH_M * i) / Math.max(1, sensorCount - 1);
    return new SimulatedSensor(name, positionM, hits, background, random.uint32());
  });
  const at = (offsetUs: number): Pick<Block, 'scale' | 'offsetUs' | 'load'> => ({
    scale: SCALE,
    offsetUs,
    load: (FINAL_LOAD_N * offsetUs) / endUs,
  });

  async function* stretches(): AsyncGenerator<Block> {
    for (const { fromUs, toUs } of spans) {
      for (let first = fromUs; first < toUs; first += chunkSamples) {
        for (const sensor of sensors) {
          const samples = sensor.samples(first, Math.min(chunkSamples, toUs - first));
          yield { ...at(first), sensor: sensor.name, samples, after: 'pause' };
        }
      }
    }
  }

  async function* triggered(): AsyncGenerator<Block> {
    const [sensor] = sensors;
    const trigger = { pretriggerSamples: PRETRIGGER_SAMPLES };
    for (const hit of hits) {
      const arrival = Math.ceil(sensor.arrivalUs(hit));
      const samples = sensor.samples(arrival - PRETRIGGER_SAMPLES, HIT_SAMPLES);
      yield { ...at(arrival), sensor: sensor.name, samples, trigger, label: hit.label };
    }
  }

  function sourceOf(blocks: () => AsyncGenerator<Block>, heard: SimulatedSensor[], samples: number): Source {
    const identity = JSON.stringify([
      seed,
      endUs,
      sensorCount,
      hitsPerSecond,
      startUs,
      fails,
      pauses,
      samples,
    ]);
    const runId = createHash('sha256').update(identity).digest('hex').slice(0, 16);
    const recording = { sensors: heard.map(({ name }) => name), startUs, loadUnit: 'N', blocks };
    return {
      asset,
      path: `${asset} (simulated)`,
      startUs,
      sizeBytes: 2 * samples * heard.length,
      records: () => recordsOf(recording, { asset, runId }, silent),
    };
  }

  const recordedUs = spans.reduce((sum, { fromUs, toUs }) => sum + toUs - fromUs, 0);
  return {
    source: sourceOf(stretches, sensors, recordedUs),
    labelledHits: sourceOf(triggered, [sensors[0]], hits.length * HIT_SAMPLES),
    truth: {
      hits: hits.map((hit) => ({ ...hit, timeUs: startUs + hit.timeUs })),
      onsetUs: failure ? startUs + failure.onsetUs : null,
      ruptureUs: failure ? startUs + failure.ruptureUs : null,
      sensors: sensors.map(({ name, positionM }) => ({ name, positionM })),
      waveSpeedMPerS: WAVE_SPEED_M_PER_S,
    },
  };
}

function recordedSpans(durationUs: number, pauses: boolean): { fromUs: number; toUs: number }[] {
  if (!pauses) return [{ fromUs: 0, toUs: durationUs }];
  // A last span too short to hold the rupture counts as part of the pause.
  return Array.from({ length: Math.ceil((durationUs - 2 * RING_DOWN_US) / CYCLE_US) }, (_, cycle) => ({
    fromUs: cycle * CYCLE_US,
    toUs: Math.min(cycle * CYCLE_US + ON_US, durationUs),
  }));
}

function checkRange(what: string, value: number, low: number, high: number): void {
  if (!(value >= low && value <= high)) {
    throw new CrackleError('usage', `The simulation's ${what} is ${value}. Choose from ${low} to ${high}.`);
  }
}

/** What a simulated sensor hears. Each sample depends on its index alone, so any stretch can be made at any time. */
import type { Random } from '../../signal/random.ts';
import type { Scale } from '../recording.ts';
import { HIT_SPACING_US, type SimulatedHit } from './damage.ts';

/** 16 bits over ±10 V behind a 40 dB preamplifier. At 1 MS/s, a sample's index is its time in microseconds. */
export const SCALE: Scale = {
  sampleRateHz: 1e6,
  voltsPerCount: 0.1 / 32768,
  calibrated: true,
  fullScaleVolts: 0.1,
};
export const WAVE_SPEED_M_PER_S = 5000;
const NOISE_RMS_VOLTS = 15e-6;

const ATTENUATION_DB_PER_M = 15;
const RISE_US = 5;
/** Mains, and the whine of the test machine's drive. Both repeat every 20 ms. */
const HUM = [
  { frequencyHz: 50, peakVolts: 10e-6 },
  { frequencyHz: 48_000, peakVolts: 10e-6 },
];
const HUM_PERIOD = 20_000;
/** The tables hold fractions of a count, so that noise and hum are rounded once, together. */
const FRACTION_BITS = 8;
const TABLE_PER_VOLT = 2 ** FRACTION_BITS / SCALE.voltsPerCount;

export interface Background {
  /** 65,536 Gaussian values, among which a hash of the sample index picks. */
  noise: Int16Array;
  hum: Int16Array;
}

export function drawBackground(random: Random): Background {
  const noise = new Int16Array(1 << 16);
  for (let i = 0; i < noise.length; i += 2) {
    noise[i] = Math.round(random.normal() * NOISE_RMS_VOLTS * TABLE_PER_VOLT);
    noise[i + 1] = -noise[i];
  }
  const hum = Int16Array.from({ length: HUM_PERIOD }, (_, index) => {
    const turns = (2 * Math.PI * index) / SCALE.sampleRateHz;
    const volts = HUM.reduce((sum, tone) => sum + tone.peakVolts * Math.sin(turns * tone.frequencyHz), 0);
    return Math.round(volts * TABLE_PER_VOLT) + 2 ** (FRACTION_BITS - 1);
  });
  return { noise, hum };
}

export class SimulatedSensor {
  readonly name: string;
  readonly positionM: number;
  readonly #background: Background;
  readonly #hits: readonly SimulatedHit[];
  readonly #key: number;
  readonly #periodSamples = new Int16Array(HUM_PERIOD);
  #period = -1;

  constructor(
    name: string,
    positionM: number,
    hits: readonly SimulatedHit[],
    background: Background,
    key: number,
  ) {
    this.name = name;
    this.positionM = positionM;
    this.#hits = hits;
    this.#background = background;
    this.#key = key;
  }

  arrivalUs(hit: SimulatedHit): number {
    return hit.timeUs + (Math.abs(hit.positionM - this.positionM) / WAVE_SPEED_M_PER_S) * 1e6;
  }

  samples(first: number, count: number): Int16Array {
    const samples = new Int16Array(count);
    for (let done = 0; done < count; ) {
      const phase = (first + done) % HUM_PERIOD;
      const length = Math.min(count - done, HUM_PERIOD - phase);
      samples.set(
        this.#backgroundIn((first + done - phase) / HUM_PERIOD).subarray(phase, phase + length),
        done,
      );
      done += length;
    }
    const hits = this.#hits;
    for (
      let i = firstFrom(hits, first - HIT_SPACING_US);
      i < hits.length && hits[i].timeUs < first + count;
      i++
    ) {
      this.#addBurst(samples, first, hits[i]);
    }
    return samples;
  }

  #backgroundIn(period: number): Int16Array {
    if (period !== this.#period)
      fillBackground(this.#periodSamples, mix(mix(period) ^ this.#key), this.#background);
    this.#period = period;
    return this.#periodSamples;
  }

  /** A sine under the envelope exp(-t / decay) - exp(-t / rise), which is scaled to the hit's amplitude. */
  #addBurst(samples: Int16Array, first: number, hit: SimulatedHit): void {
    const envelope = (us: number): number => Math.exp(-us / hit.decayUs) - Math.exp(-us / RISE_US);
    const peakUs = Math.log(hit.decayUs / RISE_US) / (1 / RISE_US - 1 / hit.decayUs);
    const peakDb = hit.amplitudeDb - ATTENUATION_DB_PER_M * Math.abs(hit.positionM - this.positionM);
    const gain = 10 ** (peakDb / 20 - 6) / SCALE.voltsPerCount / envelope(peakUs);
    const arrivalUs = this.arrivalUs(hit);
    const end = Math.min(first + samples.length, arrivalUs + hit.decayUs * Math.log(2 * gain));
    const radPerUs = 2e-6 * Math.PI * hit.frequencyHz;
    for (let index = Math.max(first, Math.ceil(arrivalUs)); index < end; index++) {
      const us = index - arrivalUs;
      samples[index - first] += Math.round(gain * envelope(us) * Math.sin(radPerUs * us + hit.phaseRad));
    }
  }
}

/** One hash serves a pair of samples. */
function fillBackground(samples: Int16Array, key: number, { noise, hum }: Background): void {
  for (let at = 0; at < HUM_PERIOD; at += 2) {
    const hash = mix(Math.imul(at, 0x9e3779b9) ^ key);
    samples[at] = (noise[hash >>> 16] + hum[at]) >> FRACTION_BITS;
    samples[at + 1] = (noise[hash & 0xffff] + hum[at + 1]) >> FRACTION_BITS;
  }
}

/** An integer hash: two rounds of multiplying and folding the high bits down. */
function mix(value: number): number {
  const once = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35);
  return twice ^ (twice >>> 16);
}

/** The index of the first hit at or after a time. */
function firstFrom(hits: readonly SimulatedHit[], timeUs: number): number {
  let [low, high] = [0, hits.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (hits[middle].timeUs < timeUs) low = middle + 1;
    else high = middle;
  }
  return low;
}

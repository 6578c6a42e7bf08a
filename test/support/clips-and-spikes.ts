/** Simulated waveforms, in counts, that clip or spike, and others that only look as if they did. */
import type { Samples } from '../../src/records/samples.ts';
import type { Random } from '../../src/signal/random.ts';
import { quantised } from './continuous-signals.ts';

export const NOISE_COUNTS = 20;

function logBetween(random: Random, low: number, high: number): number {
  return Math.exp(random.uniform(Math.log(low), Math.log(high)));
}

export function withNoise(random: Random, signal: Float32Array, rms = NOISE_COUNTS): Float32Array {
  return signal.map((x) => x + rms * random.normal());
}

/** A damped sine. Its frequency is in cycles a sample, and it falls by 1/e in `cycles` cycles. */
export function ringing(peak: number, frequency = 0.24, cycles = 2.4, phase = 0): Float32Array {
  const decay = cycles / frequency;
  return new Float32Array(Math.ceil(15 * decay)).map(
    (_, i) => peak * Math.exp(-i / decay) * Math.sin(2 * Math.PI * frequency * i + phase),
  );
}

export function add(signal: Float32Array, at: number, wave: ArrayLike<number>): Float32Array {
  for (let i = 0; i < wave.length && at + i < signal.length; i++) signal[at + i] += wave[i];
  return signal;
}

/** A record with quiet before and after the wave. */
export function recordOf(random: Random, wave: Float32Array, noise = NOISE_COUNTS): Float32Array {
  return withNoise(random, add(new Float32Array(wave.length + 256), 64, wave), noise);
}

/** A hit with 3 to 300 samples a cycle. */
export function anyHit(random: Random, peak: number): Float32Array {
  return ringing(peak, logBetween(random, 1 / 300, 1 / 3), random.uniform(2, 8));
}

const cut = (signal: Float32Array, low: number, high: number) =>
  signal.map((x) => Math.max(low, Math.min(x, high)));

export interface Input {
  /** About where it clips. */
  readonly limit: number;
  record(signal: Float32Array, random: Random): Samples;
}

/** Inputs that clip, none of them at a range that its format gives away. */
export const CLIPPING_INPUTS: Record<string, Input> = {
  '14-bit converter': { limit: 8191, record: (x) => quantised(cut(x, -8192, 8191)) },
  '12-bit converter': { limit: 2047, record: (x) => quantised(cut(x, -2048, 2047)) },
  '8-bit converter': {
    limit: 12_800,
    record: (x) =>
      quantised(
        cut(
          x.map((count) => count / 100),
          -128,
          127,
        ),
      ),
  },
  preamplifier: { limit: 29_000, record: (x) => quantised(cut(x, -29_000, 29_000)) },
  'preamplifier with unequal limits': { limit: 21_000, record: (x) => quantised(cut(x, -15_000, 21_000)) },
  'preamplifier with noise after it': {
    limit: 12_000,
    record: (x, random) => quantised(withNoise(random, cut(x, -12_000, 12_000))),
  },
  'preamplifier on a DC offset': {
    limit: 14_000,
    record: (x) =>
      quantised(
        cut(
          x.map((count) => count + 4000),
          -10_000,
          10_000,
        ),
      ),
  },
  'float file': {
    limit: 32_768,
    record: (x) =>
      cut(
        x.map((count) => count / 32_768),
        -1,
        1,
      ),
  },
  'float file, clipped on one side': { limit: 9000, record: (x) => cut(x, -9000, Number.POSITIVE_INFINITY) },
};

function tone(random: Random, frequency: number, length = 2000): Float32Array {
  const [peak, phase] = [logBetween(random, 100, 25_000), random.below(2) * random.uniform(0, 7)];
  return new Float32Array(length).map((_, i) => peak * Math.sin(2 * Math.PI * frequency * i + phase));
}

/** A whole number of samples a cycle makes every crest the same, so half of all tones have that. */
function anyFrequency(random: Random): number {
  const period = logBetween(random, 3, 300);
  return 1 / (random.below(2) ? period : Math.round(period));
}

const anyNoise = (random: Random) => random.below(2) * logBetween(random, 0.1, 30);

/** Records with equal or level samples at the top, which nothing has clipped. */
export const UNCLIPPED: Record<string, (random: Random) => Samples> = {
  hits: (random) => quantised(recordOf(random, anyHit(random, logBetween(random, 100, 30_000)))),
  'weak hits of a few coarse steps': (random) => {
    const step = [1, 16, 256][random.below(3)];
    const steps = recordOf(random, anyHit(random, logBetween(random, 2, 100)), random.uniform(0, 1));
    return quantised(steps.map((x) => step * Math.round(x)));
  },
  'slow hits with 300 to 3,000 samples a cycle': (random) => {
    const wave = ringing(logBetween(random, 20, 30_000), logBetween(random, 1 / 3000, 1 / 300), 0.7);
    return quantised(recordOf(random, wave, anyNoise(random)));
  },
  'hits written with three digits': (random) =>
    recordOf(random, anyHit(random, logBetween(random, 100, 30_000)), 1).map((x) => Number(x.toPrecision(3))),
  'steady tones': (random) =>
    quantised(withNoise(random, tone(random, anyFrequency(random)), anyNoise(random))),
  'tones that are switched on and off': (random) =>
    quantised(
      recordOf(random, tone(random, anyFrequency(random), 300 + random.below(1000)), anyNoise(random)),
    ),
  'tones that swell and fade': (random) => {
    const [rise, length] = [logBetween(random, 2, 100), 300 + random.below(1000)];
    const envelope = (i: number) =>
      (1 - Math.exp(-Math.min(i, length) / rise)) * Math.exp(-Math.max(0, i - length) / rise);
    const wave = tone(random, anyFrequency(random)).map((x, i) => x * envelope(i));
    return quantised(recordOf(random, wave, anyNoise(random)));
  },
  'hum with harmonics': (random) => {
    const [third, fifth, phase] = [
      random.uniform(0, 2000),
      random.below(2) * random.uniform(-400, 400),
      random.uniform(0, 7),
    ];
    const hum = new Float32Array(500 + random.below(4000)).map((_, i) => {
      const angle = (2 * Math.PI * i) / 1000 + phase;
      return 8000 * Math.sin(angle) + third * Math.sin(3 * angle) + fifth * Math.sin(5 * angle);
    });
    return quantised(withNoise(random, hum, anyNoise(random)));
  },
  spikes: (random) =>
    quantised(
      recordOf(
        random,
        anySpike(random).map((x) => 20_000 * x),
        anyNoise(random),
      ),
    ),
};

/** The impulse response of a Butterworth low-pass filter. Its corner is in cycles a sample. */
function butterworth(order: number, corner: number): Float32Array {
  let signal = add(new Float32Array(64), 0, [1]);
  const k = Math.tan(Math.PI * corner);
  for (let pair = 0; pair < order / 2; pair++) {
    const damping = 2 * Math.sin((Math.PI * (2 * pair + 1)) / (2 * order));
    const [a0, a1, a2] = [1 + damping * k + k * k, 2 * (k * k - 1), 1 - damping * k + k * k];
    const [x, y] = [
      [0, 0, ...signal],
      [0, 0],
    ];
    for (let i = 2; i < x.length; i++)
      y.push((k * k * (x[i] + 2 * x[i - 1] + x[i - 2]) - a1 * y[i - 1] - a2 * y[i - 2]) / a0);
    signal = Float32Array.from(y.slice(2));
  }
  return signal;
}

/** Electrical impulses, with a peak of about 1. */
export const SPIKES: Record<string, (random: Random) => Float32Array> = {
  'one sample': () => Float32Array.of(1),
  '2 to 6 samples wide': (random) => new Float32Array(2 + random.below(5)).fill(1),
  'both ways': (random) => Float32Array.of(1, -random.uniform(0.3, 1)),
  'with a decay': (random) => {
    const decay = random.uniform(0.5, 3);
    return new Float32Array(40).map((_, i) => Math.exp(-i / decay));
  },
  'through an analogue filter': (random) => butterworth(2 + 2 * random.below(3), random.uniform(0.15, 0.4)),
  'through a digital filter': (random) => {
    const [delay, corner] = [random.uniform(0.01, 0.99), random.uniform(0.3, 0.48)];
    return new Float32Array(48).map((_, i) => {
      const angle = 2 * Math.PI * corner * (i - 23 - delay);
      return (Math.sin(angle) / angle) * Math.sin((Math.PI * (i + 1 - delay)) / 48) ** 2;
    });
  },
};

export function anySpike(random: Random): Float32Array {
  const kinds = Object.values(SPIKES);
  return kinds[random.below(kinds.length)](random);
}

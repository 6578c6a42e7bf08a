/** The 19 features of the OpenAE standard. As there, one that is undefined for its input is NaN. */
import type { OpenAeFeatures } from '../records/generated.ts';

type Values = Float32Array | Float64Array;
type SpectralName = 'partialPower' | Extract<keyof OpenAeFeatures, `spectral${string}`>;

export interface SpectralParameters {
  /** The band of the partial power. Its top is left out. */
  readonly fromHz: number;
  readonly toHz: number;
  /** The share of the power that lies under the roll-off frequency. */
  readonly rolloff: number;
}

export function timeFeatures(
  samples: Values,
  sampleRateHz: number,
): Record<Exclude<keyof OpenAeFeatures, SpectralName>, number> {
  const { length } = samples;
  let peak = 0;
  let sizes = 0;
  let roots = 0;
  let squares = 0;
  let crossings = 0;
  for (let i = 0; i < length; i++) {
    const size = Math.abs(samples[i]);
    if (size > peak) peak = size;
    sizes += size;
    roots += Math.sqrt(size);
    squares += size * size;
    if (i > 0 && samples[i] < 0 !== samples[i - 1] < 0) crossings++;
  }
  const rms = Math.sqrt(squares / length);
  const { skewness, kurtosis } = moments(samples, new Float64Array(length).fill(1));
  return {
    peakAmplitude: peak,
    energy: squares / sampleRateHz,
    rms,
    crestFactor: peak / rms,
    impulseFactor: peak / (sizes / length),
    clearanceFactor: peak / (roots / length) ** 2,
    shapeFactor: rms / (sizes / length),
    skewness,
    kurtosis,
    zeroCrossingRate: (crossings * sampleRateHz) / length,
  };
}

/** `magnitudes` run from 0 Hz to the Nyquist frequency, both included. */
export function spectralFeatures(
  magnitudes: Values,
  sampleRateHz: number,
  { fromHz, toHz, rolloff }: SpectralParameters,
): Record<SpectralName, number> {
  const bins = magnitudes.length;
  const binHz = bins > 1 ? sampleRateHz / 2 / (bins - 1) : Number.NaN;
  const power = new Float64Array(bins);
  const frequencies = new Float64Array(bins);
  let total = 0;
  let peak = 0;
  let logs = 0;
  let weightedLogs = 0;
  for (let bin = 0; bin < bins; bin++) {
    power[bin] = magnitudes[bin] * magnitudes[bin];
    frequencies[bin] = bin * binHz;
    total += power[bin];
    if (power[bin] > power[peak]) peak = bin;
    const log = Math.log(power[bin]);
    logs += log;
    if (power[bin] > 0) weightedLogs += power[bin] * log;
  }
  let rolloffBin = 0;
  for (let below = power[0]; rolloffBin < bins - 1 && below <= rolloff * total; )
    below += power[++rolloffBin];
  const binOf = (hz: number): number => Math.floor(Math.max(0, Math.min(hz / binHz, bins - 1)));
  const { mean, variance, skewness, kurtosis } = moments(frequencies, power);
  return {
    partialPower: power.subarray(binOf(fromHz), binOf(toHz)).reduce((sum, part) => sum + part, 0) / total,
    spectralPeakFrequency: peak * binHz,
    spectralCentroid: mean,
    spectralVariance: variance,
    spectralSkewness: skewness,
    spectralKurtosis: kurtosis,
    spectralRolloff: bins > 0 ? rolloffBin * binHz : 0,
    spectralEntropy: total > 0 && bins > 1 ? (Math.log(total) - weightedLogs / total) / Math.log(bins) : 0,
    spectralFlatness: Math.exp(logs / bins) / (total / bins),
  };
}

function moments(
  values: Values,
  weights: Float64Array,
): Record<'mean' | 'variance' | 'skewness' | 'kurtosis', number> {
  let total = 0;
  let first = 0;
  for (let i = 0; i < values.length; i++) {
    total += weights[i];
    first += weights[i] * values[i];
  }
  const mean = first / total;
  let second = 0;
  let third = 0;
  let fourth = 0;
  for (let i = 0; i < values.length; i++) {
    const deviation = values[i] - mean;
    const weighted = weights[i] * deviation * deviation;
    second += weighted;
    third += weighted * deviation;
    fourth += weighted * deviation * deviation;
  }
  const variance = second / total;
  return {
    mean,
    variance,
    skewness: third / total / variance ** 1.5,
    kurtosis: fourth / total / variance ** 2,
  };
}

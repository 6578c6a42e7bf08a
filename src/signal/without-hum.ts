/** Takes mains hum out of a burst, which would otherwise be measured as being as loud as the hum that it rides on. */
import type { Samples } from '../records/samples.ts';
import { humBins } from './analysed-band.ts';

/** Hum under this share of a burst's range changes its amplitude by about 0.5 dB at most. */
const NEGLIGIBLE_SHARE = 1 / 20;
/** A longer signal is fitted in parts, as the cost and the rounding error grow with the polynomial's degree. */
const MAX_FITTED_CYCLES = 32;

/**
 * `samples` less their hum, or the same array if they have none. They should start and end with a window of `size`
 * samples that is outside the burst: only what goes on there is hum, so a low thump that dies away is left whole.
 */
export function withoutHum(samples: Samples, size: number, sampleRateHz: number): Samples {
  if (samples.length < 2 * size) return samples;
  const swing = swingAtEnds(samples, size);
  if (swing <= meanStep(samples.subarray(0, size)) || swing <= NEGLIGIBLE_SHARE * rangeOf(samples))
    return samples;

  const topFrequency = humBins(size, sampleRateHz) / size;
  const whole = withoutSmoothPart(samples, topFrequency);
  // Hum that is switched on or off starts with a step or a kink, which is smooth on either side, and flat on one.
  const switched = [largestAt(whole.map((value, i) => value - (whole[i - 1] ?? value))), largestAt(whole)]
    .map((at) => [samples.subarray(0, at), samples.subarray(at)])
    .filter((sides) => sides.some((side) => side.length >= size && rangeOf(side) < NEGLIGIBLE_SHARE * swing))
    .map((sides) => sides.flatMap((side) => withoutSmoothPart(side, topFrequency)));
  const rest = switched.reduce((best, other) => (energyOf(other) < energyOf(best) ? other : best), whole);
  if (samples instanceof Float32Array) return Float32Array.from(rest);
  return Int16Array.from(rest, (count) => Math.max(-32_768, Math.min(32_767, Math.round(count))));
}

/** The range of the means of the quarters of the first and the last window. */
function swingAtEnds(samples: Samples, size: number): number {
  const quarter = size / 4;
  const means = new Float32Array(8);
  for (let i = 0; i < size; i++) {
    means[Math.floor(i / quarter)] += samples[i] / quarter;
    means[4 + Math.floor(i / quarter)] += samples[samples.length - size + i] / quarter;
  }
  return rangeOf(means);
}

/**
 * What is left by the least-squares polynomial that can follow any wave of up to `topFrequency` cycles a sample.
 * It is subtracted one orthonormal (Gram) polynomial at a time.
 */
function withoutSmoothPart(samples: Samples, topFrequency: number): number[] {
  const { length } = samples;
  if (topFrequency * length > MAX_FITTED_CYCLES) {
    const halves = [samples.subarray(0, length >> 1), samples.subarray(length >> 1)];
    return halves.flatMap((half) => withoutSmoothPart(half, topFrequency));
  }
  const radians = Math.PI * topFrequency * length;
  const lastDegree = Math.min(radians + 2.5 * Math.cbrt(radians) + 2, length - 1);
  const normAt = (degree: number): number =>
    degree === 0 ? 0 : (degree / 2) * Math.sqrt((length ** 2 - degree ** 2) / (4 * degree ** 2 - 1));
  const rest = Float64Array.from(samples);
  const [current, previous] = [new Float64Array(length).fill(length ** -0.5), new Float64Array(length)];
  for (let degree = 0; degree <= lastDegree; degree++) {
    let share = 0;
    for (let i = 0; i < length; i++) share += rest[i] * current[i];
    const [norm, nextNorm] = [normAt(degree), normAt(degree + 1)];
    for (let i = 0; i < length; i++) {
      rest[i] -= share * current[i];
      const next = ((i - (length - 1) / 2) * current[i] - norm * previous[i]) / nextNorm;
      previous[i] = current[i];
      current[i] = next;
    }
  }
  return Array.from(rest);
}

/** The mean change between neighbours, which is about the RMS of white noise. */
function meanStep(samples: Samples): number {
  let sum = 0;
  for (let i = 1; i < samples.length; i++) sum += Math.abs(samples[i] - samples[i - 1]);
  return sum / (samples.length - 1);
}

function rangeOf(samples: Samples): number {
  let [low, high] = [samples[0], samples[0]];
  for (let i = 1; i < samples.length; i++) {
    if (samples[i] < low) low = samples[i];
    if (samples[i] > high) high = samples[i];
  }
  return high - low;
}

function largestAt(values: readonly number[]): number {
  return values.reduce((best, value, i) => (Math.abs(value) > Math.abs(values[best]) ? i : best), 0);
}

function energyOf(values: readonly number[]): number {
  return values.reduce((sum, value) => sum + value * value, 0);
}

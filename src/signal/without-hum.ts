/** Takes mains hum out of a burst, which would otherwise be measured as being as loud as the hum that it rides on. */
import type { Samples } from '../records/samples.ts';
import { humBins } from './analysed-band.ts';
import { joinSamples } from './join-samples.ts';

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
  let rest = withoutSmoothPart(samples, topFrequency);
  const flatRange = NEGLIGIBLE_SHARE * rangeOf(rest.map((count, i) => samples[i] - count));
  // Hum that is switched on or off starts with a step or a kink, which is smooth on either side, and flat on one.
  for (const at of likelySwitches(rest)) {
    const sides = [samples.subarray(0, at), samples.subarray(at)];
    if (!sides.some((side) => side.length >= size && rangeOf(side) < flatRange)) continue;
    const apart = joinSamples(sides.map((side) => withoutSmoothPart(side, topFrequency)));
    if (energyOf(apart) < energyOf(rest)) rest = apart;
  }
  if (samples instanceof Float32Array) return rest;
  const counts = new Int16Array(rest.length);
  for (let i = 0; i < rest.length; i++) counts[i] = Math.max(-32_768, Math.min(32_767, Math.round(rest[i])));
  return counts;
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
function withoutSmoothPart(samples: Samples, topFrequency: number): Samples {
  const { length } = samples;
  if (topFrequency * length > MAX_FITTED_CYCLES) {
    const halves = [samples.subarray(0, length >> 1), samples.subarray(length >> 1)];
    return joinSamples(halves.map((half) => withoutSmoothPart(half, topFrequency)));
  }
  const radians = Math.PI * topFrequency * length;
  const lastDegree = Math.min(radians + 2.5 * Math.cbrt(radians) + 2, length - 1);
  const normAt = (degree: number): number =>
    degree === 0 ? 0 : (degree / 2) * Math.sqrt((length ** 2 - degree ** 2) / (4 * degree ** 2 - 1));
  const rest = new Float64Array(samples);
  const current = new Float64Array(length).fill(length ** -0.5);
  const previous = new Float64Array(length);
  for (let degree = 0; degree <= lastDegree; degree++) {
    let share = 0;
    for (let i = 0; i < length; i++) share += rest[i] * current[i];
    const norm = normAt(degree);
    const scale = 1 / normAt(degree + 1);
    for (let i = 0; i < length; i++) {
      rest[i] -= share * current[i];
      const next = ((i - (length - 1) / 2) * current[i] - norm * previous[i]) * scale;
      previous[i] = current[i];
      current[i] = next;
    }
  }
  return new Float32Array(rest);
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

/** A smooth fit misses a step most between two samples, and a kink most at one. */
function likelySwitches(rest: Samples): [step: number, kink: number] {
  let [step, kink] = [1, 1];
  for (let i = 2; i < rest.length; i++) {
    if (Math.abs(rest[i] - rest[i - 1]) > Math.abs(rest[step] - rest[step - 1])) step = i;
    if (Math.abs(rest[i]) > Math.abs(rest[kink])) kink = i;
  }
  return [step, kink];
}

function energyOf(samples: Samples): number {
  let sum = 0;
  for (let i = 0; i < samples.length; i++) sum += samples[i] * samples[i];
  return sum;
}

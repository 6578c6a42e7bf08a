import type { Reporter } from '../reporter.ts';
import { badInput, type InputOptions, type Scale } from './recording.ts';

/** What a file says about its samples. */
export interface StatedScale {
  sampleRateHz?: number;
  /** Volts at the sensor. */
  voltsPerCount?: number;
  /** Stands in when nobody knows the volts at the sensor, which leaves the signal uncalibrated. */
  nominalVoltsPerCount?: number;
  fullScaleCounts?: number;
}

const MIN_RATE_HZ = 1;
const MAX_RATE_HZ = 1e12;

/** The file's own values come first, and the options supply what it lacks. */
export function scaleOf(stated: StatedScale, options: InputOptions, reporter: Reporter): Scale {
  const choose = (flag: string, own?: number, given?: number): number | undefined => {
    if (own !== undefined && given !== undefined && Math.abs(own / given - 1) > 1e-6) {
      reporter.warn(`the file states ${own}, so ${flag} ${given} is not used.`);
    }
    return own ?? given;
  };
  const sampleRateHz = choose('--sample-rate', stated.sampleRateHz, options.sampleRateHz);
  if (sampleRateHz === undefined) throw badInput('it states no sample rate. Give one with --sample-rate HZ.');
  if (!(sampleRateHz >= MIN_RATE_HZ && sampleRateHz <= MAX_RATE_HZ)) {
    throw badInput(`a sample rate of ${sampleRateHz} Hz is outside 1 Hz to 1 THz. Check its unit.`);
  }
  const known = choose('--volts-per-count', stated.voltsPerCount, options.voltsPerCount);
  const voltsPerCount = known ?? stated.nominalVoltsPerCount ?? 1;
  if (!(voltsPerCount > 0 && Number.isFinite(voltsPerCount))) {
    throw badInput(`its scale is ${voltsPerCount} volts per count. It must be a number above 0.`);
  }
  return {
    sampleRateHz,
    voltsPerCount,
    calibrated: known !== undefined,
    fullScaleVolts: stated.fullScaleCounts === undefined ? null : stated.fullScaleCounts * voltsPerCount,
  };
}

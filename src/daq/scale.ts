import type { Reporter } from '../reporter.ts';
import { badInput, type InputOptions, type Scale } from './recording.ts';

/** What a file says about its samples. */
export interface StatedScale {
  sampleRateHz?: number;
  /** Volts at the sensor. */
  voltsPerCount?: number;
  /** Volts at the digitiser, which the gain turns into volts at the sensor. */
  inputVoltsPerCount?: number;
  gainDb?: number;
  /** Set for whole numbers of unknown size, which no gain can calibrate. Other values are taken as volts. */
  nominalVoltsPerCount?: number;
  fullScaleCounts?: number;
}

export const NO_RATE = 'it states no sample rate. Give one with --sample-rate HZ.';
const MIN_RATE_HZ = 1e-3;
const MAX_RATE_HZ = 1e12;

/** The file's own values come first, and the options supply what it lacks. */
export function scaleOf(stated: StatedScale, options: InputOptions, reporter: Reporter): Scale {
  const choose = (flag: string, own?: number, given?: number): number | undefined => {
    if (own !== undefined && given !== undefined && Math.abs(own - given) > 1e-6 * Math.abs(own)) {
      reporter.warn(`the file states ${own}, so ${flag} ${given} is not used.`);
    }
    return own ?? given;
  };
  const sampleRateHz = choose('--sample-rate', stated.sampleRateHz, options.sampleRateHz);
  if (sampleRateHz === undefined) throw badInput(NO_RATE);
  if (!(sampleRateHz >= MIN_RATE_HZ && sampleRateHz <= MAX_RATE_HZ)) {
    throw badInput(`a sample rate of ${sampleRateHz} Hz is outside 1 mHz to 1 THz. Check its unit.`);
  }
  const atSensor = stated.voltsPerCount !== undefined;
  if (atSensor && options.gainDb)
    reporter.warn('its volts are those at the sensor, so --gain-db is not used.');
  const gainDb = atSensor ? 0 : choose('--gain-db', stated.gainDb, options.gainDb);
  const own = stated.voltsPerCount ?? stated.inputVoltsPerCount;
  const volts = choose('--volts-per-count', own, options.voltsPerCount);
  const voltsPerCount = (volts ?? stated.nominalVoltsPerCount ?? 1) / 10 ** ((gainDb ?? 0) / 20);
  if (!(voltsPerCount > 0 && Number.isFinite(voltsPerCount))) {
    throw badInput(`its scale is ${voltsPerCount} volts per count. It must be a number above 0.`);
  }
  const givenByUser = own === undefined && volts !== undefined;
  const inVolts = volts !== undefined || stated.nominalVoltsPerCount === undefined;
  return {
    sampleRateHz,
    voltsPerCount,
    calibrated: givenByUser || (inVolts && gainDb !== undefined),
    fullScaleVolts: stated.fullScaleCounts === undefined ? null : stated.fullScaleCounts * voltsPerCount,
    withGain: (gainDb) => scaleOf(stated, { ...options, gainDb }, reporter),
  };
}

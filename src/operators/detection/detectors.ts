/** The three detectors: their settings, and the levels and rule by which each finds bursts. */
import { z } from 'zod';
import type { Spectra, Windows } from '../../records/generated.ts';
import { float32Of, type Samples, samplesOf } from '../../records/samples.ts';
import type { BurstRule } from '../../signal/bursts.ts';
import { decibelsOf, voltsOf } from '../../signal/decibels.ts';
import { quietRatio, ratioExceededBy } from '../../signal/noise-floor.ts';
import { eventSettings } from '../describe-event.ts';

const SECONDS_PER_DAY = 86_400;
/** These keep an event within a Kafka message at any sample rate. */
const MAX_BURST_SAMPLES = 131_072;
const MAX_PRETRIGGER_SAMPLES = 16_384;

const shared = {
  hdtUs: z.number().positive().default(300).describe('Hit definition time: the quiet that ends a burst.'),
  hltUs: z.number().min(0).default(0).describe('Hit lockout time: no burst starts so soon after the last.'),
  pretriggerUs: z.number().min(0).default(100).describe('How much signal an event keeps from before it.'),
  maxDurationUs: z.number().positive().default(10_000).describe('The longest burst, up to 131,072 samples.'),
  event: eventSettings.prefault({}).describe('How events are measured, triggered records included.'),
};

export const detectSettings = z.discriminatedUnion('detector', [
  z.strictObject({
    detector: z
      .literal('adaptive')
      .optional()
      .default('adaptive')
      .describe("Triggers when any frequency bin or wider band stands out from the sensor's own noise."),
    falseEventsPerDay: z
      .number()
      .min(1e-6)
      .max(1e6)
      .default(1)
      .describe('How often steady Gaussian noise may trigger one sensor.'),
    ...shared,
  }),
  z.strictObject({
    detector: z.literal('mean-fft').describe("Triggers on the mean of a window's amplitude spectrum."),
    thresholdVolts: z.number().positive().default(0.01).describe('The threshold, after `gainDb`.'),
    gainDb: z
      .number()
      .default(49)
      .describe('The gain at which the threshold was chosen. An uncalibrated signal is taken as it is.'),
    ...shared,
  }),
  z.strictObject({
    detector: z
      .literal('amplitude')
      .describe('Triggers on a sample of either sign, as an AE instrument does.'),
    thresholdDb: z.number().default(40).describe('The threshold in dB re 1 µV at the sensor.'),
    pdtUs: z.number().positive().optional().describe('Peak definition time. By default the whole hit.'),
    ...shared,
  }),
]);

export type DetectSettings = z.infer<typeof detectSettings>;

/** A detector as it applies to one piece of signal. */
export interface Detector {
  /** The levels are |value - offset|. */
  readonly values: Samples;
  readonly offset: number;
  readonly rule: BurstRule;
  readonly pretrigger: number;
  decibels(level: number): number;
}

export function detectorFor(settings: DetectSettings, { signal }: Spectra, windows: Windows): Detector {
  const samplesIn = (us: number): number => Math.round((us * signal.sampleRateHz) / 1e6);
  const { size, hop } = windows;
  const isBySample = settings.detector === 'amplitude';
  const least = isBySample ? 1 : 2 * size;
  const pretrigger = Math.min(samplesIn(settings.pretriggerUs), MAX_PRETRIGGER_SAMPLES);
  const ruleOf = (threshold: number, release = threshold): BurstRule => ({
    step: isBySample ? 1 : hop,
    centre: isBySample ? 0 : size / 2,
    threshold,
    release,
    hdt: Math.max(samplesIn(settings.hdtUs), least),
    hlt: samplesIn(settings.hltUs),
    longest: Math.min(Math.max(samplesIn(settings.maxDurationUs), least), MAX_BURST_SAMPLES),
    needsOnset: settings.detector === 'adaptive',
  });

  switch (settings.detector) {
    case 'adaptive': {
      const share = settings.falseEventsPerDay / ((SECONDS_PER_DAY * signal.sampleRateHz) / hop);
      const release = quietRatio(size);
      const threshold = Math.max(ratioExceededBy(share, size), release);
      return {
        values: float32Of(windows.noiseRatios),
        offset: 0,
        rule: ruleOf(threshold, release),
        pretrigger,
        decibels: (ratio) => 10 * Math.log10(Math.max(ratio, 1)),
      };
    }
    case 'mean-fft': {
      const threshold = settings.thresholdVolts / (signal.calibrated ? 10 ** (settings.gainDb / 20) : 1);
      return {
        values: float32Of(windows.meanFftVolts),
        offset: 0,
        rule: ruleOf(threshold),
        pretrigger,
        decibels: decibelsOf,
      };
    }
    case 'amplitude': {
      const voltsPerCount = Math.abs(signal.voltsPerCount);
      const threshold = voltsOf(settings.thresholdDb) / voltsPerCount;
      return {
        values: samplesOf(signal),
        // A small mean is the signal's own, and an instrument would leave it.
        offset: Math.abs(windows.offsetCounts) > threshold / 20 ? windows.offsetCounts : 0,
        rule: ruleOf(threshold),
        pretrigger,
        decibels: (counts) => decibelsOf(counts * voltsPerCount),
      };
    }
  }
}

import { z } from 'zod';
import type { AeEvent, OpenAeFeatures, Signal, Trigger } from '../records/generated.ts';
import { bytesOf, samplesOf } from '../records/samples.ts';
import { eventIdOf } from '../records/stream.ts';
import { decibelsOf, voltsOf } from '../signal/decibels.ts';
import { hasFlatTop } from '../signal/flat-top.ts';
import { magnitudesOnGrid } from '../signal/grid-spectrum.ts';
import { type Hit, type HitRule, triggeringHit, withLouderSound } from '../signal/hit.ts';
import { pickOnset } from '../signal/onset.ts';
import { onsetSpectrum, peakBin } from '../signal/onset-spectrum.ts';
import { type SpectralParameters, spectralFeatures, timeFeatures } from '../signal/openae.ts';
import { Trace } from '../signal/trace.ts';

const DEFAULT_HDT_US = 150;
export const EU_PER_VOLT_SQUARED_SECOND = 1e14;
/** The onset is sought this long before the first crossing, with this much of the hit to compare. */
const ONSET_BEFORE_US = 100;
const ONSET_AFTER_US = 20;
/** An input clips a little short of its nominal range. */
const SATURATED_SHARE = 0.98;

const openAeSettings = z
  .strictObject({
    fromHz: z.number().min(0).default(100_000).describe('The bottom of the band of the partial power.'),
    toHz: z.number().positive().default(200_000).describe('Its top.'),
    rolloff: z.number().min(0).max(1).default(0.9).describe('The share of the power under the roll-off.'),
  })
  .refine(({ fromHz, toHz }) => fromHz < toHz, 'fromHz must be under toHz');

export const eventSettings = z.strictObject({
  spectrumBins: z.int().min(8).max(16_384).default(512).describe('Bins in the spectrum of an event.'),
  spectrumMaxHz: z
    .number()
    .positive()
    .default(500_000)
    .describe('The top of the spectrum. Its bins are the same at any sample rate.'),
  thresholdDb: z
    .number()
    .optional()
    .describe(
      "The threshold that defines a hit, in dB re 1 µV. By default the instrument's, or set by the noise.",
    ),
  hdtUs: z
    .number()
    .positive()
    .optional()
    .describe(
      `The quiet time that ends the hit in a triggered record. By default the instrument's, or ${DEFAULT_HDT_US}.`,
    ),
  pdtUs: z
    .number()
    .positive()
    .optional()
    .describe(
      "The time without a higher sample that ends the rise. By default the instrument's, or the whole hit.",
    ),
  openae: z
    .preprocess((given) => (given === true ? {} : given || undefined), openAeSettings.optional())
    .describe('`true`, or their settings, adds the 19 OpenAE features to each event.'),
});

export type EventSettings = z.infer<typeof eventSettings>;

export interface Burst extends Pick<AeEvent, 'asset' | 'sensor' | 'runId' | 'timeUs' | 'load' | 'label'> {
  /** Where the burst lies in its sensor's run. */
  readonly sampleIndex: number;
  /** The whole burst, from the start of its pre-trigger. */
  readonly signal: Signal;
  readonly pretriggerSamples: number | null;
  /** Null for a burst cut from a continuous stream: it starts at its onset, and holds one hit. */
  readonly trigger: Trigger | null;
  /** Set for an instrument's record. The pre-trigger of a burst cut from a stream belongs to the event before it. */
  readonly ownsPretrigger?: boolean;
  /** A record that release 0.1.0 saved in part has neither. */
  readonly recordingStartUs?: number | null;
  readonly loadUnitNewtons?: number | null;
}

/** Measures a burst. Every number in the result is finite, whatever the samples are. */
export function describeEvent(burst: Burst, settings: EventSettings): AeEvent {
  const { asset, sensor, runId, timeUs, signal, trigger, load, label } = burst;
  const { sampleRateHz } = signal;
  const voltsPerCount = Math.abs(signal.voltsPerCount);
  const periodUs = 1e6 / sampleRateHz;
  const trace = new Trace(samplesOf(signal));
  const rule = hitRule(burst, trace.length, settings);
  const first = triggeringHit(trace, rule);
  const from = burst.ownsPretrigger ? 0 : (rule.trigger ?? 0);
  const loudest = withLouderSound(trace, first, from, rule) ?? first;
  const hit = loudest !== first && isCutShort(trace, first, burst, settings) ? loudest : first;
  const pretriggerSamples = rule.trigger ?? first.firstCrossing;
  const onset = trigger ? onsetOf(trace, first, periodUs) : pretriggerSamples;
  const offsetUs = (index: number): number =>
    (index - pretriggerSamples) * periodUs + (trigger?.fractionUs ?? 0);

  const binHz = settings.spectrumMaxHz / settings.spectrumBins;
  const spectrum = onsetSpectrum(trace, { onset, from }, signal, { bins: settings.spectrumBins, binHz });

  const peakVolts = hit.totals.peak * voltsPerCount;
  const riseTimeUs = (hit.riseEnd - hit.firstCrossing) * periodUs;
  const durationUs = peakVolts > 0 ? (hit.lastCrossing - hit.firstCrossing) * periodUs : 0;
  const { peak, sumOfSquares, sumOfSizes } = loudest.totals;
  return {
    kind: 'event',
    asset,
    sensor,
    runId,
    timeUs,
    eventId: eventIdOf(burst, burst.sampleIndex),
    amplitudeDb: decibelsOf(peakVolts),
    louderDb: peak > hit.totals.peak ? decibelsOf(peak * voltsPerCount) : null,
    energyEu: ((sumOfSquares * voltsPerCount ** 2) / sampleRateHz) * EU_PER_VOLT_SQUARED_SECOND,
    peakFrequencyHz: peakBin(spectrum) * binHz,
    riseTimeUs,
    durationUs,
    counts: hit.counts,
    signalStrengthNvs: ((sumOfSizes * voltsPerCount) / sampleRateHz) * 1e9,
    raMsPerVolt: peakVolts > 0 ? riseTimeUs / 1000 / peakVolts : 0,
    averageFrequencyHz: durationUs > 0 ? (hit.counts / durationUs) * 1e6 : 0,
    thresholdDb: decibelsOf(hit.threshold * voltsPerCount),
    crossingOffsetUs: offsetUs(first.firstCrossing),
    onsetOffsetUs: offsetUs(onset),
    saturated: reachesRange(trace, from, signal) || hasFlatTop(trace, from),
    calibrated: signal.calibrated,
    inhibited: false,
    interference: false,
    openae: settings.openae ? openAeFeatures(trace, hit, signal, settings.openae) : null,
    spectrumBinHz: binHz,
    spectrum: bytesOf(spectrum),
    signal,
    pretriggerSamples,
    load,
    label,
    recordingStartUs: burst.recordingStartUs ?? null,
    loadUnitNewtons: burst.loadUnitNewtons ?? null,
  };
}

/** Whether the instrument's own hit reaches a louder sound, which the topology's threshold has cut off. */
function isCutShort(trace: Trace, hit: Hit, burst: Burst, settings: EventSettings): boolean {
  if (settings.thresholdDb === undefined || burst.trigger?.thresholdDb == null) return false;
  const instruments = hitRule(burst, trace.length, { ...settings, thresholdDb: undefined });
  return triggeringHit(trace, instruments).totals.peak > hit.totals.peak;
}

/** The topology's values come before the instrument's. */
function hitRule(
  { signal, trigger, pretriggerSamples }: Burst,
  length: number,
  settings: EventSettings,
): HitRule {
  const samplesIn = (us: number | null | undefined): number =>
    us == null ? length : Math.round((us * signal.sampleRateHz) / 1e6);
  const thresholdDb = signal.calibrated ? (settings.thresholdDb ?? trigger?.thresholdDb) : null;
  const told = pretriggerSamples ?? trigger?.pretriggerSamples ?? -1;
  return {
    // Instruments also record with a delay, or only before the trigger: then the trigger is not in the record.
    trigger: told >= 0 && told < length ? told : null,
    threshold: thresholdDb == null ? null : voltsOf(thresholdDb) / Math.abs(signal.voltsPerCount),
    hdt: samplesIn(trigger && (settings.hdtUs ?? trigger.hdtUs ?? DEFAULT_HDT_US)),
    pdt: samplesIn(settings.pdtUs ?? trigger?.pdtUs),
    sumsToLastCrossing: trigger?.sumsToLastCrossing ?? false,
  };
}

/** The first crossing stands in where no quiet comes before it. */
function onsetOf(trace: Trace, { firstCrossing: start }: Hit, periodUs: number): number {
  const from = Math.max(0, start - Math.ceil(ONSET_BEFORE_US / periodUs));
  const picked = pickOnset(trace.samples(from, start + Math.ceil(ONSET_AFTER_US / periodUs)));
  return picked === 0 ? start : Math.min(start, from + picked);
}

function reachesRange(trace: Trace, from: number, signal: Signal): boolean {
  const formatLimit = signal.format === 'int16' ? 32_767 : Number.POSITIVE_INFINITY;
  const stated = signal.fullScaleVolts ?? Number.POSITIVE_INFINITY;
  const limit = SATURATED_SHARE * Math.min(formatLimit, stated / Math.abs(signal.voltsPerCount));
  if (trace.whole.peak + Math.abs(trace.offset) < limit) return false;
  return trace.samples(from).some((count) => Math.abs(count + trace.offset) >= limit);
}

function openAeFeatures(
  trace: Trace,
  { start, end }: Hit,
  { sampleRateHz, voltsPerCount }: Signal,
  parameters: SpectralParameters,
): OpenAeFeatures {
  const volts = trace.samples(start, end).map((count) => count * voltsPerCount);
  // The standard takes the last bin to be at the Nyquist frequency, so an odd length is padded by one.
  const half = Math.max(1, Math.ceil(volts.length / 2));
  const magnitudes = magnitudesOnGrid(volts, 2 * half, half + 1);
  const features = {
    ...timeFeatures(volts, sampleRateHz),
    ...spectralFeatures(magnitudes, sampleRateHz, parameters),
  };
  const defined = Object.entries(features).map(([name, value]) => [
    name,
    Number.isFinite(value) ? value : null,
  ]);
  return Object.fromEntries(defined);
}

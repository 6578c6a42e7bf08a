import { z } from 'zod';
import type { AeEvent, Signal, Trigger } from '../records/generated.ts';
import { bytesOf, samplesOf } from '../records/samples.ts';
import { withoutOffset } from '../signal/baseline.ts';
import { decibelsOf, voltsOf } from '../signal/decibels.ts';
import { type Hit, peakOf, sumOfSquares, triggeringHit } from '../signal/hit.ts';
import { onsetSpectrum, peakBin } from '../signal/onset-spectrum.ts';

const DEFAULT_HDT_US = 150;
const EU_PER_VOLT_SQUARED_SECOND = 1e14;
const FLOAT32_MAX = 3.4e38;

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
});

export type EventSettings = z.infer<typeof eventSettings>;

export interface Burst extends Pick<AeEvent, 'asset' | 'sensor' | 'runId' | 'timeUs' | 'load' | 'label'> {
  /** Where the burst lies in its sensor's run. */
  readonly sampleIndex: number;
  /** The whole burst, from the start of its pre-trigger. */
  readonly signal: Signal;
  readonly pretriggerSamples: number | null;
  /** Null for a burst cut from a continuous stream: all that follows its pre-trigger is the hit. */
  readonly trigger: Trigger | null;
}

/** Measures a burst. Every number in the result is finite, whatever the samples are. */
export function describeEvent(burst: Burst, settings: EventSettings): AeEvent {
  const { asset, sensor, runId, timeUs, signal, load, label } = burst;
  const counts = withoutOffset(samplesOf(signal));
  const voltsPerCount = Math.abs(signal.voltsPerCount);
  const told = burst.pretriggerSamples ?? burst.trigger?.pretriggerSamples ?? null;
  // Instruments also record with a delay, or only before the trigger: then the trigger is not in the record.
  const pretrigger = told !== null && told >= 0 && told < counts.length ? told : null;
  const { start, end } = hitOf(burst, counts, pretrigger, settings);

  const binHz = settings.spectrumMaxHz / settings.spectrumBins;
  const spectrum = onsetSpectrum(counts, start, signal.sampleRateHz, { bins: settings.spectrumBins, binHz });
  for (let bin = 0; bin < spectrum.length; bin++) {
    spectrum[bin] = Math.min(spectrum[bin] * voltsPerCount || 0, FLOAT32_MAX);
  }
  const voltSquaredSeconds = (sumOfSquares(counts, start, end) * voltsPerCount ** 2) / signal.sampleRateHz;

  return {
    kind: 'event',
    asset,
    sensor,
    runId,
    timeUs,
    eventId: [asset, sensor, runId, burst.sampleIndex].map(escapeSlashes).join('/'),
    amplitudeDb: decibelsOf(peakOf(counts, start, end) * voltsPerCount),
    energyEu: voltSquaredSeconds * EU_PER_VOLT_SQUARED_SECOND,
    peakFrequencyHz: peakBin(spectrum) * binHz,
    spectrumBinHz: binHz,
    spectrum: bytesOf(spectrum),
    signal,
    pretriggerSamples: pretrigger ?? start,
    load,
    label,
  };
}

function hitOf(
  { signal, trigger }: Burst,
  counts: Float32Array,
  pretrigger: number | null,
  settings: EventSettings,
): Pick<Hit, 'start' | 'end'> {
  if (trigger === null) return { start: pretrigger ?? 0, end: counts.length };
  const thresholdDb = signal.calibrated ? (settings.thresholdDb ?? trigger.thresholdDb) : null;
  const hdtUs = settings.hdtUs ?? trigger.hdtUs ?? DEFAULT_HDT_US;
  return triggeringHit(counts, {
    trigger: pretrigger,
    threshold: thresholdDb === null ? null : voltsOf(thresholdDb) / Math.abs(signal.voltsPerCount),
    hdt: Math.round((hdtUs * signal.sampleRateHz) / 1e6),
  });
}

/** Keeps ids distinct when a name holds the separator. */
function escapeSlashes(part: string | number): string {
  return String(part).replace(/[%/]/g, encodeURIComponent);
}

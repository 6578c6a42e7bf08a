/** How an event's spectrum becomes the autoencoder's input. */
import { z } from 'zod';
import { CrackleError } from '../../errors.ts';
import type { AeEvent } from '../../records/generated.ts';
import { float32Of } from '../../records/samples.ts';

/** The part of the spectrum that a model reads: its first `bins` bins. */
export const band = z.object({
  binHz: z.number().positive(),
  bins: z.int().positive(),
  /** These are set to zero (the paper's section 2.3). */
  maskedBins: z.array(z.int()).optional(),
});
export type Band = z.infer<typeof band>;

export type SpectralEvent = Pick<
  AeEvent,
  | 'asset'
  | 'sensor'
  | 'runId'
  | 'timeUs'
  | 'amplitudeDb'
  | 'louderDb'
  | 'calibrated'
  | 'load'
  | 'peakFrequencyHz'
  | 'spectrum'
  | 'spectrumBinHz'
>;

export function bandOf({ spectrum, spectrumBinHz }: SpectralEvent): Band {
  return { binHz: spectrumBinHz, bins: spectrum.length / Float32Array.BYTES_PER_ELEMENT };
}

/** Where the band ends. A spectrum that the sample rate cuts short has one odd bin, at the Nyquist frequency. */
export function topHz({ binHz, bins }: Band): number {
  return binHz * (bins - (bins % 2));
}

export function kilohertz(hz: number): string {
  return `${Number((hz / 1000).toFixed(1))} kHz`;
}

/** Why a model of this band cannot read the event, if it cannot. */
export function misfit(event: SpectralEvent, needed: Band): CrackleError | undefined {
  const given = bandOf(event);
  const refuse = (why: string): CrackleError =>
    new CrackleError(
      'model',
      `The states model does not fit sensor ${event.sensor} of ${event.asset}: ${why}`,
    );
  if (Math.abs(given.binHz / needed.binHz - 1) > 1e-9) {
    return refuse(
      `it reads spectra with ${needed.binHz} Hz between bins, and these have ${given.binHz} Hz. Use the topology that it was trained with, or train a model with this one.`,
    );
  }
  if (given.bins < needed.bins) {
    return refuse(
      `it reads spectra up to ${kilohertz(topHz(needed))}, and these end at ${kilohertz(topHz(given))}. Record at ${Math.ceil((2 * topHz(needed)) / 1000)} kS/s or more, or train a model on this input.`,
    );
  }
  if (!Number.isFinite(largest(float32Of(event.spectrum)))) {
    return new CrackleError(
      'record',
      `An event of sensor ${event.sensor} of ${event.asset} has a spectrum that is not a number. Check the samples of that recording.`,
    );
  }
  return undefined;
}

/** The band's magnitudes as shares of the largest, so that gain and distance from the source drop out. */
export function normalised(
  { spectrum }: Pick<SpectralEvent, 'spectrum'>,
  { bins, maskedBins = [] }: Band,
): Float32Array {
  const row = float32Of(spectrum).slice(0, bins);
  const peak = largest(row);
  if (peak > 0) for (let bin = 0; bin < bins; bin++) row[bin] /= peak;
  for (const bin of maskedBins) row[bin] = 0;
  return row;
}

/** The paper's equation 5. */
export function meanFrequencyContent(row: Float32Array): number {
  let sum = 0;
  for (let bin = 0; bin < row.length; bin++) sum += row[bin];
  return sum / row.length;
}

/** Rows of one length, laid end to end as a network takes them. */
export function stack(rows: readonly Float32Array[]): Float32Array {
  const matrix = new Float32Array(rows.length * rows[0].length);
  for (const [index, row] of rows.entries()) matrix.set(row, index * row.length);
  return matrix;
}

/** Few enough rows at a time that a network's intermediate values stay in the processor's cache. */
export function* batchesOf(rows: readonly Float32Array[]): Generator<Float32Array> {
  for (let start = 0; start < rows.length; start += 128) yield stack(rows.slice(start, start + 128));
}

export function meanRow(rows: readonly Float32Array[]): Float32Array {
  const sums = new Float64Array(rows[0].length);
  for (const row of rows) for (let bin = 0; bin < sums.length; bin++) sums[bin] += row[bin];
  return Float32Array.from(sums, (sum) => sum / rows.length);
}

/** The standard deviation of each bin about `mean` (the paper's equation 8). */
export function deviationRow(rows: readonly Float32Array[], mean: Float32Array): Float32Array {
  const sums = new Float64Array(mean.length);
  for (const row of rows)
    for (let bin = 0; bin < sums.length; bin++) sums[bin] += (row[bin] - mean[bin]) ** 2;
  return Float32Array.from(sums, (sum) => Math.sqrt(sum / rows.length));
}

/** Values for the manifest, which more digits would only fill. */
export function forCharts(values: Iterable<number>): number[] {
  return Array.from(values, (value) => Number(value.toPrecision(4)));
}

function largest(values: Float32Array): number {
  let peak = 0;
  for (let i = 0; i < values.length; i++) peak = Math.max(peak, values[i]);
  return peak;
}

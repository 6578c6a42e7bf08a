/**
 * The bins that the detector analyses, and the transform that keeps mains hum out of them.
 *
 * Hum can be 80 dB over the noise, and a Hann taper leaks it far up the spectrum. But it is smooth, so the few bins
 * under the band describe it, and what it leaks into any other bin is a fixed weighted sum of those. The kernel
 * subtracts that sum. This needs neither the frequency of the mains nor any memory of earlier windows.
 */
import { hannTaper, type Leakage, ShortTimeFft } from './short-time-fft.ts';

/** Bins 0 and 1 hold the DC offset, and are never analysed. As many are left out at the Nyquist frequency. */
export const LOWEST_BIN = 2;

/** Hum is taken to reach the 20th harmonic of 60 Hz. Those over the first weaken in proportion to their order. */
const HUM_TOP_HZ = 1200;
const HUM_HARMONICS = 20;
/** What it reaches at 20 kS/s. A window longer than that is meant to hear low sounds, so no more is given up. */
const MAX_HUM_BINS = 3.84;
/** The weights are fitted to so many tones across that range. */
const FITTED_TONES = 48;
/** The fit is for the worst case, in counts: hum that fills a 16-bit converter, over its rounding noise. */
const HUM_COUNTS = 32_767;
const NOISE_COUNTS = 0.3;
/** The offset of a float signal has no such limit. */
const OFFSET_COUNTS = 1e8;
/** Bins into which that hum leaks less than noise of this RMS are left as they are. */
const NEGLIGIBLE_COUNTS = 1;
/** Too small to change the fit. */
const TRACER = 1e-3;

export interface AnalysedBand {
  /** Its spectra are free of hum from `firstBin` on, and zero below. */
  readonly fft: ShortTimeFft;
  readonly firstBin: number;
}

const bands = new Map<string, AnalysedBand>();

/** How many bins have a noise floor: those from `LOWEST_BIN` on. */
export function analysedBins(size: number): number {
  return size / 2 - 1 - LOWEST_BIN;
}

/** How far up the hum reaches, in cycles a window. It is rounded up, so that few transforms serve all rates. */
export function humBins(size: number, sampleRateHz: number): number {
  return Math.min(Math.ceil((100 * HUM_TOP_HZ * size) / sampleRateHz) / 100, MAX_HUM_BINS);
}

export function analysedBand(size: number, sampleRateHz: number): AnalysedBand {
  const topBin = humBins(size, sampleRateHz);
  const key = `${size} ${topBin}`;
  const band = bands.get(key) ?? newBand(size, topBin);
  bands.set(key, band);
  return band;
}

function newBand(size: number, topBin: number): AnalysedBand {
  // The taper widens the highest harmonic by two bins.
  const firstBin = Math.max(LOWEST_BIN, Math.ceil(1.2 * topBin + 1.8));
  const [real, imaginary] = [Math.cos, Math.sin].map((wave) => leakWeights(wave, size, topBin, firstBin));
  // Both parts need the same bins, and the imaginary part reaches further.
  const rows = imaginary.rows.slice(0, Math.max(real.needed, imaginary.needed));
  const weights = rows.flatMap((row, bin) => row.flatMap((weight, i) => [real.rows[bin][i], weight]));
  const leakage: Leakage = { firstBin, endBin: firstBin + rows.length, weights: Float32Array.from(weights) };
  return { fft: new ShortTimeFft(size, 'hann', leakage), firstBin };
}

/**
 * For each bin from `firstBin` on, the weights of the bins under the band and then of the bin itself, whose sum holds
 * the least hum and as much white noise as any bin. The taper is symmetric, so the real parts (cosines) and the
 * imaginary parts (sines) are fitted apart. Only the first `needed` rows take out any hum that matters.
 */
function leakWeights(
  wave: (angle: number) => number,
  size: number,
  topBin: number,
  firstBin: number,
): { rows: number[][]; needed: number } {
  const taper = hannTaper(size);
  const tones = Array.from({ length: FITTED_TONES + 1 }, (_, tone) => {
    const share = tone / FITTED_TONES;
    const counts = tone === 0 ? OFFSET_COUNTS : HUM_COUNTS / Math.max(1, share * HUM_HARMONICS);
    return Array.from(taper, (_, i) => counts * wave(2 * Math.PI * share * topBin * (i / size - 0.5)));
  });
  // A bin is a vector of what it makes of each tone and of each sample of noise. A bin under the band also has a
  // tracer, which shows how much of it has been subtracted from another (Gram-Schmidt).
  const under: number[][] = [];
  const rows: number[][] = [];
  let needed = 0;
  for (let bin = 0; bin < Math.min(LOWEST_BIN + analysedBins(size), 64); bin++) {
    // Noise of one count gives this a mean square of one.
    const probe = Array.from(
      taper,
      (w, i) => (w * wave((2 * Math.PI * bin * i) / size)) / Math.sqrt(0.1875 * size),
    );
    const heard = tones.map((tone) => dot(tone, probe));
    const tracers = Array.from({ length: firstBin }, (_, i) => (i === bin ? TRACER : 0));
    let rest = [...tracers, ...heard, ...probe.map((value) => value * NOISE_COUNTS)];
    for (const other of under) {
      const share = dot(rest, other) / dot(other, other);
      rest = rest.map((value, i) => value - share * other[i]);
    }
    if (bin < firstBin) {
      under.push(rest);
      continue;
    }
    const gain = Math.hypot(...rest.slice(-size)) / NOISE_COUNTS;
    rows.push(
      [...rest.slice(0, firstBin).map((traced) => traced / TRACER), 1].map((weight) => weight / gain),
    );
    if (heard.slice(1).some((counts) => Math.abs(counts) > NEGLIGIBLE_COUNTS)) needed = rows.length;
  }
  return { rows, needed };
}

function dot(a: readonly number[], b: readonly number[]): number {
  let sum = 0;
  for (let i = 0; i < a.length; i++) sum += a[i] * b[i];
  return sum;
}

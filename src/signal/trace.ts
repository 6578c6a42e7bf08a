import type { Samples } from '../records/samples.ts';
import { doublesAt, floatsAt, kernels, Scratch, stage } from './wasm.ts';

const scans = kernels<{
  widen(int16s: number, from: number, to: number): void;
  shiftAndScale(from: number, to: number, offset: number, scale: number): void;
  totals(from: number, to: number, results: number): void;
  firstReaching(from: number, to: number, level: number): number;
  lastReaching(from: number, to: number, level: number): number;
  upwardCrossings(from: number, to: number, level: number): number;
  leastVariance(from: number, to: number, blockBytes: number): number;
  highest(from: number, to: number, sign: number): number;
  countNear(from: number, to: number, top: number, bands: number, counts: number): void;
}>();

/** Under this share of the peak (0.2 dB) a mean is the burst's own, and is left as an instrument leaves it. */
const OFFSET_SHARE = 0.02;
/** No real sample is this large, and the squares of larger ones would overflow a float. */
const LARGEST_SAMPLE = 1e15;
const NOISE_BLOCK = 64;
/** The scans work on whole vectors, so they need room at both ends. */
const MARGIN_BYTES = 16;

const floats = new Scratch();
const bandCounts = new Scratch();
const results = new Scratch().reserve(32);

export interface Totals {
  readonly sum: number;
  readonly sumOfSizes: number;
  readonly sumOfSquares: number;
  readonly peak: number;
}

/**
 * A burst without its DC offset, in the kernels' memory, where it can be scanned quickly. There is room for one:
 * making a trace spoils the last. Ranges run from `start` up to `end`, and are cut to the trace.
 */
export class Trace {
  readonly length: number;
  /** What was taken off every sample. */
  readonly offset: number;
  /** The totals of all samples. */
  readonly whole: Totals;
  readonly #address: number;

  constructor(samples: Samples) {
    this.length = samples.length;
    this.#address = floats.reserve(4 * samples.length + 2 * MARGIN_BYTES) + MARGIN_BYTES;
    const end = this.#at(this.length);
    if (samples instanceof Int16Array) scans.widen(stage(samples), this.#address, end);
    else this.samples().set(samples);
    let raw = this.totals();
    if (!(raw.peak < LARGEST_SAMPLE) || Number.isNaN(raw.sum)) {
      this.samples().set(this.samples().map((x) => (Math.abs(x) < LARGEST_SAMPLE ? x : 0)));
      raw = this.totals();
    }
    this.offset = Math.abs(raw.sum) > OFFSET_SHARE * raw.peak * this.length ? raw.sum / this.length : 0;
    if (this.offset !== 0) scans.shiftAndScale(this.#address, end, this.offset, 1);
    this.whole = this.offset === 0 ? raw : this.totals();
  }

  /** A view, which any later call of a kernel may empty. */
  samples(start = 0, end = this.length): Float32Array {
    return floatsAt(this.#at(start), (this.#at(end) - this.#at(start)) / 4);
  }

  totals(start = 0, end = this.length): Totals {
    scans.totals(this.#at(start), this.#at(end), results);
    const sums = doublesAt(results, 4);
    return { sum: sums[0], sumOfSizes: sums[1], sumOfSquares: sums[2], peak: sums[3] };
  }

  /** The first sample that reaches `level` with either sign, or the end of the range. */
  firstReaching(level: number, start: number, end = this.length): number {
    return (scans.firstReaching(this.#at(start), this.#at(end), level) - this.#address) / 4;
  }

  /** The last sample that reaches `level` with either sign, or the start of the range. */
  lastReaching(level: number, start: number, end: number): number {
    return (scans.lastReaching(this.#at(start), this.#at(end), level) - this.#address) / 4;
  }

  /** How many samples reach `level` from below. */
  upwardCrossings(level: number, start: number, end: number): number {
    return scans.upwardCrossings(this.#at(start - 1), this.#at(end), level);
  }

  /** The highest sample from `start` on, or for a `sign` of −1 the lowest. It is 0 if none has that sign. */
  extreme(sign: 1 | -1, start: number): number {
    return sign * scans.highest(this.#at(start), this.#at(this.length), sign);
  }

  /** How many samples from `start` on are within a half of `extreme`, within a quarter of it, and so on. A view. */
  countsNear(extreme: number, bands: number, start: number): Float64Array {
    const counts = bandCounts.reserve(8 * bands);
    scans.countNear(this.#at(start), this.#at(this.length), extreme, bands, counts);
    return doublesAt(counts, bands);
  }

  /** The deviation of the quietest block. A constant block is padding or clipping, not noise. */
  noiseRms(): number {
    return Math.sqrt(scans.leastVariance(this.#address, this.#at(this.length), 4 * NOISE_BLOCK));
  }

  #at(index: number): number {
    return this.#address + 4 * Math.max(0, Math.min(index, this.length));
  }
}

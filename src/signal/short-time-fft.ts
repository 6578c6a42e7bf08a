import type { Samples } from '../records/samples.ts';
import { floatsAt, kernels, Scratch, stage } from './wasm.ts';

export type Taper = 'hann' | 'rectangular';

/** How to take out of each bin from `firstBin` up to `endBin` what the bins under `firstBin` leak into it. */
export interface Leakage {
  readonly firstBin: number;
  readonly endBin: number;
  /** For each such bin, those of the bins under `firstBin` and then its own, in pairs: real part, imaginary part. */
  readonly weights: Float32Array;
}

const { createWindowPlan, setLeakage, windowSpectra } = kernels<{
  createWindowPlan(size: number, taper: number): number;
  setLeakage(plan: number, firstBin: number, endBin: number, weights: number): void;
  windowSpectra(
    plan: number,
    samples: number,
    hop: number,
    windows: number,
    isFloat: boolean,
    asMagnitude: boolean,
    rows: number,
  ): void;
}>();

/** Samples given to the kernel at a time: few enough that they and their spectra stay in the cache. */
const BLOCK_SAMPLES = 65_536;

const rows = new Scratch();

/** The periodic Hann taper, whose half-overlapping copies sum to one. */
export function hannTaper(size: number): Float32Array {
  return Float32Array.from({ length: size }, (_, i) => Math.sin((Math.PI * i) / size) ** 2);
}

/**
 * Unnormalised spectra of tapered windows. A window's spectrum has the same bits wherever it falls in a call.
 * Its tables are never freed, so make each one once.
 */
export class ShortTimeFft {
  readonly size: number;
  /** From 0 Hz to the Nyquist frequency, both included. */
  readonly bins: number;
  readonly taper: Float32Array;
  /** The address of the `WindowPlan`, for kernels that reduce spectra without copying them out. */
  readonly plan: number;

  constructor(size: number, taper: Taper, leakage?: Leakage) {
    if (size < 8 || !Number.isInteger(Math.log2(size))) {
      throw new RangeError(`An FFT size must be a power of two, 8 or more, not ${size}.`);
    }
    this.size = size;
    this.bins = size / 2 + 1;
    this.taper = taper === 'hann' ? hannTaper(size) : new Float32Array(size).fill(1);
    this.plan = createWindowPlan(size, stage(this.taper));
    if (leakage) setLeakage(this.plan, leakage.firstBin, leakage.endBin, stage(leakage.weights));
  }

  /** How many whole windows fit in this many samples. */
  windowCount(samples: number, hop: number): number {
    return Math.max(0, Math.floor((samples - this.size) / hop) + 1);
  }

  /** |X|² in counts², a row of `bins` for each whole window. */
  power(samples: Samples, hop: number, into?: Float32Array): Float32Array {
    return this.#spectra(samples, hop, false, into);
  }

  /** |X| in counts, a row of `bins` for each whole window. */
  magnitude(samples: Samples, hop: number, into?: Float32Array): Float32Array {
    return this.#spectra(samples, hop, true, into);
  }

  #spectra(samples: Samples, hop: number, asMagnitude: boolean, into?: Float32Array): Float32Array {
    const windows = this.windowCount(samples.length, hop);
    const spectra = into ?? new Float32Array(windows * this.bins);
    const blockWindows = 4 * Math.ceil(BLOCK_SAMPLES / Math.max(hop, this.size) / 4);
    const address = rows.reserve(4 * blockWindows * this.bins);
    for (let first = 0; first < windows; first += blockWindows) {
      const count = Math.min(blockWindows, windows - first);
      const block = stage(samples.subarray(first * hop, (first + count - 1) * hop + this.size));
      windowSpectra(this.plan, block, hop, count, samples instanceof Float32Array, asMagnitude, address);
      spectra.set(floatsAt(address, count * this.bins), first * this.bins);
    }
    return spectra;
  }
}

const transforms = new Map<string, ShortTimeFft>();

/** The plain transform for windows of `size` samples. */
export function shortTimeFft(size: number, taper: Taper = 'hann'): ShortTimeFft {
  const key = `${taper} ${size}`;
  const transform = transforms.get(key) ?? new ShortTimeFft(size, taper);
  transforms.set(key, transform);
  return transform;
}

import { LRUCache } from 'lru-cache';
import type { Samples } from '../records/samples.ts';
import { floatsAt, kernels, Scratch } from './wasm.ts';

const { polyphase } = kernels<{
  polyphase(
    samples: number,
    skipped: number,
    filter: number,
    phases: number,
    taps: number,
    step: number,
    first: number,
    count: number,
    output: number,
  ): void;
}>();

// A Kaiser-windowed sinc, in terms of the lower of the two rates: flat to 84% of its Nyquist frequency,
// and 80 dB down from 100%.
const TAPS = 64;
const PHASES = 256;
const CUTOFF = 0.92;
const KAISER_BETA = 8;

const BLOCK_SAMPLES = 65_536;

interface Filter {
  readonly taps: number;
  readonly phases: number;
  readonly rows: Float32Array;
}

const filters = new LRUCache<number, Filter>({ max: 16, memoMethod: designFilter });
const filterRows = new Scratch();
const input = new Scratch();
const output = new Scratch();

/**
 * The same signal at another rate, without aliasing or delay: output i is at time i / toHz.
 * The signal is taken to hold its first and last values beyond its ends, so an offset makes no step there.
 */
export function resample(samples: Samples, fromHz: number, toHz: number): Float32Array {
  const step = fromHz / toHz;
  if (!(fromHz > 0 && step > 0 && Number.isFinite(step))) {
    throw new RangeError(`Cannot resample from ${fromHz} Hz to ${toHz} Hz.`);
  }
  if (step === 1) return new Float32Array(samples);
  const resampled = new Float32Array(Math.round(samples.length / step));
  if (resampled.length === 0) return resampled;
  const { taps, phases, rows } = filters.memo(Math.max(1, step));
  const filter = filterRows.write(rows);
  const block = Math.ceil(BLOCK_SAMPLES / Math.max(1, step));
  for (let first = 0; first < resampled.length; first += block) {
    const count = Math.min(block, resampled.length - first);
    const skipped = Math.floor(first * step);
    const length = Math.floor((first + count - 1) * step) - skipped + taps;
    const from = input.reserve(4 * length);
    const to = output.reserve(4 * count);
    copyHoldingEnds(samples, skipped - (taps / 2 - 1), floatsAt(from, length));
    polyphase(from, skipped, filter, phases, taps, step, first, count, to);
    resampled.set(floatsAt(to, count), first);
  }
  return resampled;
}

function copyHoldingEnds(samples: Samples, start: number, into: Float32Array): void {
  const lead = Math.max(0, -start);
  const inside = samples.subarray(start + lead, start + into.length);
  into.fill(samples[0], 0, lead);
  into.set(inside, lead);
  into.fill(samples[samples.length - 1], lead + inside.length);
}

/** `stretch` is the number of input samples to one sample at the lower rate. */
function designFilter(stretch: number): Filter {
  const taps = 16 * Math.ceil((TAPS * stretch) / 16);
  const phases = 2 ** Math.max(0, Math.ceil(Math.log2(PHASES / stretch)));
  const rows = new Float32Array((phases + 1) * taps);
  for (let phase = 0; phase <= phases; phase++) {
    const row = Array.from({ length: taps }, (_, tap) => {
      const distance = tap - (taps / 2 - 1) - phase / phases;
      const angle = (Math.PI * CUTOFF * distance) / stretch;
      const kaiser = besselI0(KAISER_BETA * Math.sqrt(1 - ((2 * distance) / taps) ** 2));
      return angle === 0 ? kaiser : (kaiser * Math.sin(angle)) / angle;
    });
    const gain = row.reduce((sum, weight) => sum + weight);
    rows.set(
      row.map((weight) => weight / gain),
      phase * taps,
    );
  }
  return { taps, phases, rows };
}

function besselI0(x: number): number {
  let sum = 1;
  for (let k = 1, term = 1; term > 1e-10 * sum; k++) {
    term *= (x / (2 * k)) ** 2;
    sum += term;
  }
  return sum;
}

import { LRUCache } from 'lru-cache';
import { floatsAt, kernels, Scratch } from './wasm.ts';

type Kernel = (...addressesAndCounts: number[]) => number;
const { createFftPlan, chirpFilter, chirpMagnitudes, phaseMagnitudes, shiftAndScale, fadeOut } =
  kernels<Record<string, Kernel>>();

const LANES = 4;
const MAX_PHASES = 2 * LANES;
const POINT_BYTES = 32;

/** What is done to the samples first: (x − offset) × scale, with the last `fade` of them faded out. */
export interface Shaping {
  readonly offset: number;
  readonly scale: number;
  readonly fade: number;
}

interface Shape {
  readonly period: number;
  readonly bins: number;
  /** Points in the FFT. */
  readonly size: number;
  /** Whether the period is a few times that size, which takes a quarter of the work. */
  readonly isPhased: boolean;
}

const plans = new Map<number, number>();
// Tables depend on the sample rate, of which there is no end, so they are kept where they can be freed.
const recentTables = new LRUCache<string, Float32Array, Shape>({
  maxSize: 64 << 20,
  sizeCalculation: (table) => table.byteLength,
  memoMethod: (_key, _stale, { context }) => (context.isPhased ? phaseWeights : chirpTables)(context),
});
const tables = new Scratch();
const input = new Scratch();
const points = new Scratch();
const output = new Scratch();
let loaded = { period: 0, bins: 0, size: 0, isPhased: false, address: 0 };

/**
 * |X| at 0, 1, 2… cycles per `period` samples. Unlike a plain FFT this takes any length and any period, whole or
 * not, and unlike interpolation between bins it is exact.
 */
export function magnitudesOnGrid(
  samples: Float32Array,
  period: number,
  bins: number,
  { offset, scale, fade }: Shaping = { offset: 0, scale: 1, fade: 0 },
): Float32Array {
  const { length } = samples;
  const shape = shapeOf(length, period, bins);
  const { size, isPhased } = shape;
  const padding = (isPhased ? period - length : 0) + MAX_PHASES;
  const from = input.writeFloats(samples, padding);
  const end = from + 4 * length;
  shiftAndScale(from, end, offset, scale);
  fadeOut(end - 4 * fade, end);
  floatsAt(end, padding).fill(0);

  const table = tableFor(shape);
  const work = points.reserve(2 * POINT_BYTES * size);
  const to = output.reserve(4 * bins);
  if (isPhased) phaseMagnitudes(planFor(size), from, period / size, table, bins, work, to);
  else {
    const vectors = Math.ceil(length / LANES);
    chirpMagnitudes(planFor(size), from, vectors, table, table + 8 * size, table + 16 * size, bins, work, to);
  }
  return floatsAt(to, bins).slice();
}

function shapeOf(length: number, period: number, bins: number): Shape {
  const sizeFor = (count: number): number => 2 ** Math.ceil(Math.log2(Math.max(4, count)));
  const phasedSize = sizeFor(period / MAX_PHASES);
  const chirpSize = sizeFor(Math.ceil(length / LANES) + bins);
  const isPhased = period % phasedSize === 0 && length <= period && phasedSize <= 2 * chirpSize;
  return { period, bins, size: isPhased ? phasedSize : chirpSize, isPhased };
}

function planFor(size: number): number {
  const plan = plans.get(size) ?? createFftPlan(size);
  plans.set(size, plan);
  return plan;
}

function tableFor(shape: Shape): number {
  const { period, bins, size, isPhased } = shape;
  if (
    period !== loaded.period ||
    bins !== loaded.bins ||
    size !== loaded.size ||
    isPhased !== loaded.isPhased
  ) {
    loaded = {
      ...shape,
      address: tables.write(recentTables.memo(JSON.stringify(shape), { context: shape })),
    };
  }
  return loaded.address;
}

/**
 * A lane's transform Z holds its two phases as (Z[k] + Z*[−k]) / 2 and (Z[k] − Z*[−k]) / 2i. Turned by their
 * delays a and b, they sum to Z[k] (a − ib) / 2 plus the conjugate of Z[−k] (a* − ib*) / 2.
 */
function phaseWeights({ period, bins, size }: Shape): Float32Array {
  const table = new Float32Array(4 * LANES * bins);
  for (let bin = 0; bin < bins; bin++) {
    for (let phase = 0; phase < period / size; phase++) {
      const delay = (-2 * Math.PI * bin * phase) / period;
      const quarterTurn = (-Math.PI / 2) * (phase % 2);
      const lane = 4 * LANES * bin + (phase >> 1);
      addTurn(table, lane, LANES, quarterTurn + delay, 0.5);
      addTurn(table, lane + 2 * LANES, LANES, quarterTurn - delay, 0.5);
    }
  }
  return table;
}

/** The chirp and its filter, `size` complex floats each, then for each bin the turn of each lane's delay. */
function chirpTables({ period, bins, size }: Shape): Float32Array {
  const table = new Float32Array(4 * size + 2 * LANES * bins);
  for (let i = 0; i < size; i++) addTurn(table, 2 * i, 1, -Math.PI * (((LANES * i * i) / period) % 2));
  for (let bin = 0; bin < bins; bin++) {
    for (let lane = 0; lane < LANES; lane++) {
      addTurn(table, 4 * size + 2 * LANES * bin + lane, LANES, (-2 * Math.PI * bin * lane) / period);
    }
  }
  const chirp = tables.write(table);
  chirpFilter(planFor(size), chirp, bins, points.reserve(POINT_BYTES * size), chirp + 8 * size);
  return floatsAt(chirp, table.length).slice();
}

/** Adds a complex number whose imaginary part lies `apart` floats after its real part. */
function addTurn(table: Float32Array, index: number, apart: number, angle: number, size = 1): void {
  table[index] += size * Math.cos(angle);
  table[index + apart] += size * Math.sin(angle);
}

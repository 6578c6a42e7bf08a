import { LRUCache } from 'lru-cache';
import { floatsAt, kernels, Scratch } from './wasm.ts';

const { createFftPlan, chirpFilter, chirpMagnitudes } = kernels<{
  createFftPlan(size: number): number;
  chirpFilter(plan: number, chirp: number, bins: number, points: number, filter: number): void;
  chirpMagnitudes(
    plan: number,
    samples: number,
    vectors: number,
    chirp: number,
    filter: number,
    delays: number,
    bins: number,
    points: number,
    magnitudes: number,
  ): void;
}>();

const LANES = 4;
const POINT_BYTES = 32;

interface Shape {
  readonly size: number;
  readonly bins: number;
  readonly cyclesPerSample: number;
}

const plans = new Map<number, number>();
// Tables depend on the sample rate, of which there is no end, so they are kept where they can be freed.
const recentTables = new LRUCache<string, Float32Array, Shape>({
  maxSize: 64 << 20,
  sizeCalculation: (table) => table.byteLength,
  memoMethod: (_key, _stale, { context }) => buildTables(context),
});
const tables = new Scratch();
const input = new Scratch();
const points = new Scratch();
const output = new Scratch();

/**
 * |X| at `bins` frequencies, 0, 1, 2… times `cyclesPerSample`. Unlike a plain FFT this takes any length and any
 * spacing, and unlike interpolation between bins it is exact.
 */
export function magnitudesOnGrid(samples: Float32Array, cyclesPerSample: number, bins: number): Float32Array {
  const vectors = Math.ceil(samples.length / LANES);
  const size = 2 ** Math.ceil(Math.log2(Math.max(4, vectors + bins)));
  const context = { size, bins, cyclesPerSample };
  const chirp = tables.write(recentTables.memo(`${size} ${bins} ${cyclesPerSample}`, { context }));
  const work = points.reserve(2 * POINT_BYTES * size);
  const to = output.reserve(4 * bins);
  const from = input.reserve(4 * LANES * vectors);
  floatsAt(from, LANES * vectors)
    .fill(0, samples.length)
    .set(samples);
  chirpMagnitudes(planFor(size), from, vectors, chirp, chirp + 8 * size, chirp + 16 * size, bins, work, to);
  return floatsAt(to, bins).slice();
}

function planFor(size: number): number {
  const plan = plans.get(size) ?? createFftPlan(size);
  plans.set(size, plan);
  return plan;
}

/** The chirp and its filter, `size` complex floats each, then for each bin the phase of each lane's delay. */
function buildTables({ size, bins, cyclesPerSample }: Shape): Float32Array {
  const table = new Float32Array(4 * size + 2 * LANES * bins);
  for (let i = 0; i < size; i++) {
    const angle = -Math.PI * ((LANES * cyclesPerSample * i * i) % 2);
    table[2 * i] = Math.cos(angle);
    table[2 * i + 1] = Math.sin(angle);
  }
  for (let bin = 0; bin < bins; bin++) {
    const delay = 4 * size + 2 * LANES * bin;
    for (let lane = 0; lane < LANES; lane++) {
      const angle = -2 * Math.PI * cyclesPerSample * bin * lane;
      table[delay + lane] = Math.cos(angle);
      table[delay + LANES + lane] = Math.sin(angle);
    }
  }
  const chirp = tables.write(table);
  chirpFilter(planFor(size), chirp, bins, points.reserve(POINT_BYTES * size), chirp + 8 * size);
  return floatsAt(chirp, table.length).slice();
}

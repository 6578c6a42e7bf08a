import type { Random } from '../../src/signal/random.ts';

const POINTS = 16_384;

/**
 * Simulated mains hum with this peak, as a function of the time in cycles. Each harmonic has a random phase, and up to
 * the amplitude that it has in a sawtooth.
 */
export function humCycle(peak: number, harmonics: number, random: Random): (cycles: number) => number {
  const shape = new Float64Array(POINTS + 1);
  for (let order = 1; order <= harmonics; order++) {
    const amplitude = order === 1 ? 1 : random.uniform() / order;
    const phase = random.uniform(0, 2 * Math.PI);
    for (let i = 0; i <= POINTS; i++)
      shape[i] += amplitude * Math.sin(phase + (2 * Math.PI * order * i) / POINTS);
  }
  const scale = peak / shape.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
  return (cycles) => {
    const at = (cycles - Math.floor(cycles)) * POINTS;
    const point = Math.floor(at);
    return scale * (shape[point] + (at - point) * (shape[point + 1] - shape[point]));
  };
}

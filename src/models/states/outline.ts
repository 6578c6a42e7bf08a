/** What the command line and the pages both say of a states model. It imports no code, as pages bundle it. */
import type { StatesManifest } from './model.ts';

type Outputs = StatesManifest['outputs'];

export function sizesOf({ states }: Outputs): { shapes: number; latents: number } {
  const centroids = states.flatMap(({ centroid }) => (centroid ? [centroid] : []));
  return { shapes: centroids.length, latents: centroids[0].length };
}

/** Why a state is severe, or null if it is not. */
export function groundsOf({ states, severeFrom, severeDeclared }: Outputs, rank: number): string | null {
  if (severeFrom === null || rank < severeFrom) return null;
  if (severeDeclared) return 'an engineer says so';
  const { evidence, centroid } = states[rank];
  if (evidence === null && centroid === null) return 'it is louder than a severe state';
  if (evidence === null || evidence === 'bands') return "the material's bands say so";
  const [from, to] = [evidence.from, evidence.to].map((share) => `${Math.round(100 * share)}%`);
  return `it rises from ${from} to ${to} ${evidence.with === 'load' ? 'with load' : 'over the recordings'}`;
}

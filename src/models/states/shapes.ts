/** The paper's states: clusters of spectral shape in latent space, ranked, each with the evidence that it is severe. */
import { CrackleError } from '../../errors.ts';
import type { Random } from '../../signal/random.ts';
import { nearest } from './centroids.ts';
import { cluster } from './clusters.ts';
import { describeState } from './describe-state.ts';
import { isEvidence, trendOf } from './evidence.ts';
import { allAlike } from './fit.ts';
import type { Material } from './material.ts';
import { isSevereByBands, type State } from './ranks.ts';
import type { Band } from './spectra.ts';
import type { Example } from './training-set.ts';

const SHAPE_COUNTS = [2, 3, 4, 5];
/** A shape that is this common in sound material cannot stand for damage, however it rises. */
const MOST_SOUND_SHARE = 0.4;

export interface Encoded extends Example {
  readonly point: number[];
  readonly progress: number;
}

export interface Shapes {
  /** Those with evidence come last. */
  readonly shapes: (Pick<State, 'evidence'> & { centroid: number[] })[];
  readonly silhouettes: { k: number; silhouette: number }[];
  /** Whether the rise of some shape is clearer than that of the loud events. */
  readonly shapeTells: boolean;
}

interface Background {
  readonly band: Band;
  readonly material: Material | null;
  /** The evidence that loud events rise. Quiet ones are severe for a rise only where shape tells more than that. */
  readonly levelStrength: number;
}

/** Without a `count`, the silhouette chooses. */
export function findShapes(
  events: readonly Encoded[],
  count: number | undefined,
  { band, material, levelStrength }: Background,
  random: Random,
): Shapes {
  const points = events.map(({ point }) => point);
  const { centroids, silhouettes } = cluster(points, countsToTry(points, count), random, count);
  const places = new Map(events.map((event) => [event, nearest(centroids, event.point).index]));
  const clusters = centroids.flatMap((centroid, index) => {
    const isMember = (event: Encoded): boolean => places.get(event) === index;
    if (!events.some(isMember)) return [];
    const { severeShare, peakHz } = describeState(events.filter(isMember), band, material);
    const trend = trendOf(events, isMember);
    const rises = isEvidence(trend) && trend.rise.from < MOST_SOUND_SHARE;
    return { centroid, severeShare, peakHz, trend: rises ? trend : null };
  });
  const mildest = Math.min(...clusters.map(({ severeShare }) => severeShare));
  const shapeTells = clusters.some(({ trend }) => trend && trend.strength > levelStrength);
  const shapes = clusters
    .sort((a, b) => a.severeShare - b.severeShare || a.peakHz - b.peakHz)
    .map(({ centroid, severeShare, trend }): Shapes['shapes'][number] => {
      if (isSevereByBands(severeShare, mildest)) return { centroid, evidence: 'bands' };
      return {
        centroid,
        evidence: shapeTells && trend ? trend.rise : null,
      };
    })
    .sort((a, b) => Number(a.evidence !== null) - Number(b.evidence !== null));
  // Alarms follow the move out of the mild states, so there must be one.
  shapes[0].evidence = null;
  return { shapes, silhouettes, shapeTells };
}

function countsToTry(points: readonly number[][], fixed = 2): number[] {
  const distinct = new Set(points.map(([first, second]) => `${first} ${second}`)).size;
  if (distinct < 2) throw allAlike();
  if (distinct < fixed) {
    throw new CrackleError(
      'input',
      `The input has ${distinct} different spectra, too few for ${fixed} states.`,
    );
  }
  return [...new Set([...SHAPE_COUNTS, fixed])].filter((k) => k <= distinct);
}

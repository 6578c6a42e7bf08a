/** k-means++ in latent space (the paper's equations 2 to 4), with k chosen by silhouette. */
import { kmeans } from 'ml-kmeans';
import type { Random } from '../../signal/random.ts';
import { nearest, squaredDistance } from './centroids.ts';

const RESTARTS = 4;
/** Restarts run on a sample of this size, and only the winner is refined on every point. */
const SEARCH_POINTS = 2000;
/** The silhouette compares every pair of points. On this many its standard error is about 0.005. */
const SILHOUETTE_POINTS = 1500;

interface Clustering {
  readonly centroids: number[][];
  /** The mean silhouette of each number of clusters that was tried. */
  readonly silhouettes: { k: number; silhouette: number }[];
}

/** Takes the best of `counts`, or the `fixed` one. The points must have as many distinct values as any count. */
export function cluster(
  points: number[][],
  counts: readonly number[],
  random: Random,
  fixed?: number,
): Clustering {
  const sample = random.shuffled(points).slice(0, SEARCH_POINTS);
  const judged = sample.slice(0, SILHOUETTE_POINTS);
  const distances = pairDistances(judged);
  const candidates = counts.map((k) => {
    const centroids = bestOfRestarts(sample, k, random);
    const labels = judged.map((point) => nearest(centroids, point).index);
    return { k, centroids, silhouette: meanSilhouette(distances, labels, k) };
  });
  const best =
    candidates.find(({ k }) => k === fixed) ??
    candidates.reduce((a, b) => (b.silhouette > a.silhouette ? b : a));
  return {
    centroids: kmeans(points, best.k, { initialization: best.centroids, tolerance: 1e-9 }).centroids,
    silhouettes: candidates.map(({ k, silhouette }) => ({ k, silhouette })),
  };
}

function bestOfRestarts(points: number[][], k: number, random: Random): number[][] {
  const runs = Array.from({ length: RESTARTS }, () => {
    const { centroids } = kmeans(points, k, { initialization: 'kmeans++', seed: random.below(2 ** 31) });
    const scatter = points.reduce((sum, point) => sum + nearest(centroids, point).distance ** 2, 0);
    return { centroids, scatter };
  });
  return runs.reduce((a, b) => (b.scatter < a.scatter ? b : a)).centroids;
}

/** The distance of every point to each one before it. */
export function pairDistances(points: readonly number[][]): Float32Array[] {
  return points.map((point, i) => {
    const row = new Float32Array(i);
    for (let j = 0; j < i; j++) row[j] = Math.sqrt(squaredDistance(point, points[j]));
    return row;
  });
}

/** Rousseeuw (1987). A point that is alone in its cluster scores 0. */
export function meanSilhouette(
  distances: readonly Float32Array[],
  labels: readonly number[],
  k: number,
): number {
  const sizes = new Float64Array(k);
  const sums = labels.map(() => new Float64Array(k));
  for (const [i, label] of labels.entries()) {
    sizes[label]++;
    for (let j = 0; j < i; j++) {
      sums[i][labels[j]] += distances[i][j];
      sums[j][label] += distances[i][j];
    }
  }
  const scores = labels.map((label, i) => {
    const within = sums[i][label] / (sizes[label] - 1);
    const others = sums[i].map((sum, other) =>
      other === label || !sizes[other] ? Infinity : sum / sizes[other],
    );
    const between = Math.min(...others);
    return (between - within) / Math.max(within, between) || 0;
  });
  return scores.reduce((sum, score) => sum + score, 0) / scores.length;
}

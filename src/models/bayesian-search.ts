/** Bayesian optimisation over the unit cube: a Gaussian process models the cost, and picks each next trial. */
import { CholeskyDecomposition, Matrix } from 'ml-matrix';
import type { Random } from '../signal/random.ts';
import { squaredDistance } from './states/centroids.ts';

const RANDOM_TRIALS = 4;
const CANDIDATES = 1000;
/** The length scales that the process chooses from, by the likelihood of the costs seen. */
const LENGTH_SCALES = [0.2, 0.4, 0.8, 1.6, 3.2];
/** Training is random, so the same point does not always cost the same. As a share of the costs' variance. */
const NOISE_VARIANCE = 1e-3;
/** The next trial is where the cost may be lowest: this many standard deviations under what is expected. */
const OPTIMISM = 2;

interface Trial {
  readonly point: readonly number[];
  readonly cost: number;
}

/** Tries `first`, a few random points, and then the most promising ones, `count` in all. */
export async function bayesianSearch(
  costOf: (point: readonly number[]) => Promise<number>,
  first: readonly number[],
  count: number,
  random: Random,
): Promise<Trial[]> {
  const trials = [{ point: first, cost: await costOf(first) }];
  while (trials.length < count) {
    const point =
      trials.length <= RANDOM_TRIALS ? first.map(() => random.uniform()) : mostPromising(trials, random);
    trials.push({ point, cost: await costOf(point) });
  }
  return trials;
}

function mostPromising(trials: readonly Trial[], random: Random): number[] {
  const { bounds } = LENGTH_SCALES.map((scale) => gaussianProcess(trials, scale)).reduce((a, b) =>
    b.logLikelihood > a.logLikelihood ? b : a,
  );
  // Half of the candidates lie anywhere, and half near the best so far.
  const best = trials.reduce((a, b) => (b.cost < a.cost ? b : a)).point;
  const candidates = Array.from({ length: CANDIDATES }, (_, i) =>
    best.map((value) => (i % 2 ? random.uniform() : Math.min(1, Math.max(0, value + 0.1 * random.normal())))),
  );
  const lowest = bounds(candidates);
  return candidates[lowest.indexOf(Math.min(...lowest))];
}

/** Rasmussen and Williams's algorithm 2.1 with a Matérn 5/2 kernel, on standardised costs. */
function gaussianProcess(
  trials: readonly Trial[],
  scale: number,
): { logLikelihood: number; bounds(points: readonly number[][]): number[] } {
  const covariances = (points: readonly (readonly number[])[]): Matrix =>
    new Matrix(
      trials.map((trial) =>
        points.map((point) => {
          const r = Math.sqrt(5 * squaredDistance(trial.point, point)) / scale;
          return (1 + r + (r * r) / 3) * Math.exp(-r);
        }),
      ),
    );
  const costs = Matrix.columnVector(trials.map(({ cost }) => cost));
  costs.sub(costs.mean()).div(costs.standardDeviation() || 1);
  const cholesky = new CholeskyDecomposition(
    covariances(trials.map(({ point }) => point)).add(
      Matrix.eye(trials.length, trials.length, NOISE_VARIANCE),
    ),
  );
  const weights = cholesky.solve(costs);
  const logDeterminant =
    2 * cholesky.lowerTriangularMatrix.diag().reduce((sum, value) => sum + Math.log(value), 0);
  return {
    logLikelihood: -(costs.dot(weights) + logDeterminant) / 2,
    bounds(points) {
      const cross = covariances(points);
      const means = weights.transpose().mmul(cross).getRow(0);
      const explained = cholesky.solve(cross).mul(cross).sum('column');
      return means.map((mean, i) => mean - OPTIMISM * Math.sqrt(Math.max(0, 1 - explained[i])));
    },
  };
}

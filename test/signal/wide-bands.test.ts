/** Nobody can count one false event a day, so the rate at that threshold is calculated from the noise's covariance. */
import { EigenvalueDecomposition, Matrix } from 'ml-matrix';
import { expect, test } from 'vitest';
import { analysedBins, LOWEST_BIN } from '../../src/signal/analysed-band.ts';
import { ratioExceededBy, writeWeights } from '../../src/signal/noise-floor.ts';
import { hannTaper } from '../../src/signal/short-time-fft.ts';
import { BLOCK_BINS, blockCount, WIDE_BANDS } from '../../src/signal/wide-bands.ts';

const SIZE = 128;
const BINS = analysedBins(SIZE);
/** One window in a day at 1 MS/s. */
const SHARE = SIZE / 2 / 1e6 / 86_400;
const THRESHOLD = ratioExceededBy(SHARE, SIZE);

/** For each bin, its real and imaginary part in one window and in the next, as weights of the samples. */
const taper = hannTaper(SIZE);
const probes = Matrix.zeros(4 * BINS, 1.5 * SIZE).apply(function (row, sample) {
  const i = sample - (row & 2 ? SIZE / 2 : 0);
  const angle = (2 * Math.PI * (LOWEST_BIN + (row >> 2)) * i) / SIZE;
  this.set(row, sample, (taper[i] ?? 0) * (row & 1 ? Math.sin(angle) : Math.cos(angle)));
});

/** The chance that squared normal variables with these variances sum to over `sum` (saddlepoint approximation). */
function tail(variances: number[], sum: number): number {
  const total = (term: (variance: number) => number) => variances.reduce((all, v) => all + term(v), 0);
  let [low, high] = [0, 0.5 / Math.max(...variances)];
  for (let i = 0; i < 50; i++) {
    const t = (low + high) / 2;
    if (total((v) => v / (1 - 2 * t * v)) < sum) low = t;
    else high = t;
  }
  const exponent = low * sum + total((v) => Math.log(1 - 2 * low * v) / 2);
  return (
    Math.exp(-exponent) / (low * Math.sqrt(2 * Math.PI * total((v) => 2 * (v / (1 - 2 * low * v)) ** 2)))
  );
}

/** The chance of each wide band to pass the threshold, in noise of this autocovariance with its exact floor. */
function bandChances(autocovariance: (lag: number) => number): number[] {
  const samples = Matrix.zeros(probes.columns, probes.columns).apply(function (i, j) {
    this.set(i, j, autocovariance(Math.abs(i - j)));
  });
  const parts = probes.mmul(samples).mmul(probes.transpose());
  const power = Float32Array.from(
    { length: BINS },
    (_, bin) => parts.get(4 * bin, 4 * bin) + parts.get(4 * bin + 1, 4 * bin + 1),
  );
  const weights = new Float32Array(BINS + blockCount(SIZE));
  const period = { windows: 0, quietWindows: 0, quietPower: new Float32Array(), loudPeriods: 0 };
  writeWeights({ size: SIZE, power, weight: 1e9, quantum: 0, ...period }, LOWEST_BIN, weights);
  const scaleOf = (row: number) =>
    Math.sqrt(weights[row >> 2] * weights[BINS + Math.floor(row / 4 / BLOCK_BINS)]);
  return WIDE_BANDS.flatMap(({ blocks, slope, offset }) =>
    Array.from({ length: blockCount(SIZE) - blocks + 1 }, (_, first) => {
      const [from, rows] = [4 * BLOCK_BINS * first, 4 * BLOCK_BINS * blocks];
      const band = Matrix.zeros(rows, rows).apply(function (i, j) {
        this.set(i, j, parts.get(from + i, from + j) * scaleOf(from + i) * scaleOf(from + j));
      });
      const { realEigenvalues } = new EigenvalueDecomposition(band, { assumeSymmetric: true });
      return tail(realEigenvalues, (THRESHOLD + offset) / slope);
    }),
  );
}

const white = (lag: number) => Number(lag === 0);
const shareOfBudget = (chances: number[]) =>
  chances.reduce((sum, chance) => sum + chance, BINS * Math.exp(-THRESHOLD)) / SHARE;

test('in white noise, a band passes the threshold about as often as a bin, and no more', () => {
  for (const chance of bandChances(white)) {
    expect(chance * Math.exp(THRESHOLD)).toBeLessThan(1);
    expect(chance * Math.exp(THRESHOLD)).toBeGreaterThan(0.4);
  }
});

test.each([0.02, 0.1, 0.3, 1, 10, 1e3, 1e6])(
  'a resonance of %d times the white noise keeps to the budget',
  (power) => {
    for (const [bin, decay] of [
      [11, 1e4],
      [11.5, 1e4],
      [13.5, 1e4],
      [13, 30],
      [11.5, 10],
    ]) {
      const ringing = (lag: number) => Math.exp(-lag / decay) * Math.cos((2 * Math.PI * bin * lag) / SIZE);
      expect
        .soft(shareOfBudget(bandChances((lag) => white(lag) + power * ringing(lag))), `${bin} ${decay}`)
        .toBeLessThan(1);
    }
  },
);

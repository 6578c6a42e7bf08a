/**
 * Most of a hit's energy lies in a few slow resonances of the sensor and the structure, which change with distance
 * and say little about the source. Subtracting what the two samples before predict lets the rest be heard.
 */

/** The weights of the last sample and of the one before it in the prediction. */
export type Predictor = [number, number];

export const NO_WHITENING: Predictor = [0, 0];

/** White noise of this share of the power is assumed, so that empty bands are not lifted without limit. */
const NOISE_FLOOR = 1e-3;

/** Solves the Yule-Walker equations for these waveforms together. */
export function fitPredictor(waveforms: readonly Float32Array[]): Predictor {
  const [power, lag1, lag2] = [0, 1, 2].map((lag) => {
    let sum = 0;
    for (const x of waveforms) for (let i = lag; i < x.length; i++) sum += x[i] * x[i - lag];
    return sum;
  });
  if (power === 0) return NO_WHITENING;
  const lag0 = power * (1 + NOISE_FLOOR);
  const determinant = lag0 ** 2 - lag1 ** 2;
  return [(lag1 * (lag0 - lag2)) / determinant, (lag0 * lag2 - lag1 ** 2) / determinant];
}

/** Replaces each sample by the error of its prediction. The first two have none, and become 0. */
export function whiten(samples: Float32Array, [last, earlier]: Predictor): void {
  for (let i = samples.length - 1; i >= 2; i--)
    samples[i] -= last * samples[i - 1] + earlier * samples[i - 2];
  samples.fill(0, 0, 2);
}

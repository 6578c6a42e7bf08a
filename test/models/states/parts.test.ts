import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { Graph } from '../../../src/models/network/graph.ts';
import { Session } from '../../../src/models/network/session.ts';
import { autoencoder, PAPER_HYPERPARAMETERS } from '../../../src/models/states/autoencoder.ts';
import { cluster, meanSilhouette, pairDistances } from '../../../src/models/states/clusters.ts';
import { describeState } from '../../../src/models/states/describe-state.ts';
import { CFRP } from '../../../src/models/states/material.ts';
import { principalComponents, referenceNetwork } from '../../../src/models/states/principal-components.ts';
import { isSevereByBands } from '../../../src/models/states/ranks.ts';
import { ReconstructionTally } from '../../../src/models/states/reconstruction.ts';
import { stack } from '../../../src/models/states/spectra.ts';
import { gatherTrainingSet, holdOut, MAX_EVENTS } from '../../../src/models/states/training-set.ts';
import { Random } from '../../../src/signal/random.ts';
import { bothGradients } from '../../support/finite-differences.ts';
import { resonantEvents } from '../../support/states.ts';

it('the gradient of the loss agrees with finite differences', async () => {
  const random = new Random(1);
  const rows = Array.from({ length: 6 }, () => new Float32Array(5).map(() => random.uniform()));
  const start = await principalComponents(rows, 3, random);
  const graph = new Graph();
  const settings = { ...PAPER_HYPERPARAMETERS, weightDecay: 0.005, sparsityWeight: 3 };
  const loss = autoencoder(graph.input('spectra', [4, 5]), start, settings).loss();
  const { analytic, numeric } = await bothGradients(loss, { spectra: stack(rows.slice(0, 4)) });
  expect(Math.max(...analytic.map(Math.abs))).toBeGreaterThan(0.05);
  expect(analytic).toEqual(numeric.map((value) => expect.closeTo(value, 3)));
});

it('R² is taken about the one mean of all magnitudes, and PCA keeps the widest direction', async () => {
  const rows = [
    [5, 1],
    [1, 1],
    [3, 2],
    [3, 0],
  ].map((row) => Float32Array.from(row));
  const references = await Session.open(referenceNetwork(await principalComponents(rows, 1, new Random(1))));
  const tally = new ReconstructionTally();
  for (const row of rows) await tally.add([row], [{ error: 0.75 }], references);
  // The values spread by 18 about 2. The bins spread by 8 and by 2 about their own means.
  expect(tally.result()).toEqual({
    events: 4,
    mse: 0.75,
    r2: expect.closeTo(1 - 6 / 18, 6),
    pcaR2: expect.closeTo(1 - 2 / 18, 6),
    meanSpectrumR2: expect.closeTo(1 - 10 / 18, 6),
  });
});

describe('clustering', () => {
  it('computes the silhouette, with 0 for a point alone', () => {
    const distances = pairDistances([[0], [2], [6], [7], [20]]);
    const expected = (4.5 / 6.5 + 2.5 / 4.5 + 4 / 5 + 5 / 6 + 0) / 5;
    expect(meanSilhouette(distances, [0, 0, 1, 1, 2], 3)).toBeCloseTo(expected, 6);
  });

  it('finds how many clouds there are', () => {
    const property = fc.property(fc.integer({ min: 2, max: 5 }), fc.nat(), (k, seed) => {
      const random = new Random(seed);
      const points = Array.from({ length: 100 }, (_, i) =>
        [0, 1, 2, 3, 4].map((axis) => (axis === i % k ? 1 : 0) + 0.05 * random.normal()),
      );
      const axes = cluster(points, [2, 3, 4, 5], random).centroids.map((c) => c.findIndex((x) => x > 0.9));
      expect(axes.sort()).toEqual([0, 1, 2, 3, 4].slice(0, k));
    });
    fc.assert(property, { seed: 1, numRuns: 12 });
  });
});

it.each([
  [[0.1, 0.9], 1],
  [[0.1, 0.4, 0.8, 0.95], 2],
  [[0.05, 0.45], -1],
  [[0.45, 0.6], -1],
  [[0.8, 0.95], -1],
])('with severe shares %j the first severe rank is %s', (shares, rank) => {
  expect(shares.findIndex((share) => isSevereByBands(share, shares[0]))).toBe(rank);
});

it('does not take a hum under the floor for the peak of a mixed state', () => {
  const members = [4, 5, 7, 9].map((bin, i) => ({
    row: new Float32Array(10).with(1, 0.6).with(7, 0.1).with(bin, 1),
    peakFrequencyHz: bin * 50_000,
    progress: i / 4,
  }));
  const state = describeState(members, { binHz: 50_000, bins: 10 }, CFRP);
  expect(state).toMatchObject({ name: 'mixed modes', peakHz: 350_000 });
});

describe('the training set', () => {
  it('is an even sample of a long input, in order', async () => {
    const [event] = resonantEvents(1, [150_000], { bins: 8 });
    const events = Array.from({ length: 3 * MAX_EVENTS }, (_, i) => ({ ...event, peakFrequencyHz: i }));
    const positions = (await gatherTrainingSet(events, new Random(1))).examples.map((e) => e.peakFrequencyHz);
    expect(positions).toHaveLength(MAX_EVENTS);
    expect(positions.every((position, i) => i === 0 || position > positions[i - 1])).toBe(true);
    expect(positions[MAX_EVENTS / 2] / events.length).toBeCloseTo(0.5, 1);
  });

  it('holds out whole recordings, or else the last events, and never more than half', () => {
    const sizes = fc.array(fc.integer({ min: 1, max: 60 }), { maxLength: 8 });
    const property = fc.property(sizes, fc.nat(), (others, seed) => {
      const examples = [20, ...others].flatMap((size, i) =>
        Array.from({ length: size }, () => ({ asset: `${i}` })),
      );
      const { training, heldOut, what } = holdOut(examples, new Random(seed));
      expect(new Set([...training, ...heldOut]).size).toBe(examples.length);
      expect(heldOut.length).toBeGreaterThan(0);
      expect(heldOut.length).toBeLessThanOrEqual(training.length);
      if (what === 'the last fifth') expect([...training, ...heldOut]).toEqual(examples);
      else expect(heldOut.some(({ asset }) => training.some((seen) => seen.asset === asset))).toBe(false);
      if (others.filter((size) => size >= 20).length > 1) expect(what).toMatch(/recordings/);
    });
    fc.assert(property, { seed: 1 });
  });
});

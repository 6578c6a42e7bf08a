import { expect, test } from 'vitest';
import { Classifier } from '../../../src/models/classifier/classifier.ts';
import { evaluateClassifier } from '../../../src/models/classifier/evaluate.ts';
import { gatherExamples } from '../../../src/models/classifier/examples.ts';
import { recipesFor } from '../../../src/models/classifier/recipe.ts';
import { trainClassifierModel } from '../../../src/models/classifier/train.ts';
import { silent } from '../../../src/reporter.ts';
import { Random } from '../../../src/signal/random.ts';
import { classifierModel, TONES, toneEvents } from '../../support/classifier.ts';

test('learns three classes, and is scored on a recording that it has not seen', async () => {
  const classes = { ...TONES, middle: { hz: 180_000 } };
  const events = ['a', 'b', 'c'].flatMap((asset, seed) => toneEvents(30, { classes, asset, seed }));
  const folder = await trainClassifierModel(events, { epochs: 5 });
  expect(folder.manifest.scores.validation).toMatchObject({
    events: 30,
    accuracy: 1,
    recordings: [expect.any(String)],
  });
  expect(folder.manifest.preprocessing).toMatchObject({
    sampleRateHz: 1e6,
    samples: 256,
    pretriggerSamples: 32,
  });

  const unseen = toneEvents(300, { classes, seed: 9 }).map((event, i) =>
    i < 3 ? { ...event, label: null } : event,
  );
  const scores = await evaluateClassifier(await Classifier.open(folder), unseen);
  expect(scores).toMatchObject({ events: 297, unlabelled: 3, accuracy: 1 });
});

test('tells apart classes that differ only in loudness', async () => {
  const classes = { quiet: { hz: 150_000 }, loud: { hz: 150_000, voltsPerCount: 1e-5 } };
  const model = await classifierModel(toneEvents(120, { classes }), { epochs: 10 });
  expect((await evaluateClassifier(model, toneEvents(100, { classes, seed: 2 }))).accuracy).toBeGreaterThan(
    0.97,
  );
});

test('finds a class that had few examples, where it overlaps a common one', async () => {
  const classes = { common: { hz: 150_000 }, rare: { hz: 150_000, voltsPerCount: 1.5e-6 } };
  const events = toneEvents(400, { classes }).filter(({ label }, i) => label === 'common' || i % 10 === 1);
  const model = await classifierModel(events);
  const scores = await evaluateClassifier(model, toneEvents(200, { classes, seed: 2 }));
  expect(Math.min(...scores.classes.map(({ recall }) => recall))).toBeGreaterThan(0.3);
});

test('the same seed gives the same model, and another seed another', async () => {
  const idFor = async (seed) => (await trainClassifierModel(toneEvents(16), { seed, epochs: 1 })).id;
  const first = await idFor(1);
  expect(await idFor(1)).toBe(first);
  expect(await idFor(2)).not.toBe(first);
});

test.each([
  [
    'no labels',
    toneEvents(4).map((event) => ({ ...event, label: null })),
    {},
    "None of the input's 4 events has a label",
  ],
  ['one class', toneEvents(4, { classes: { minor: TONES.minor } }), {}, 'Every labelled event is "minor"'],
  ['one event per class', toneEvents(2), {}, 'too little of "minor"'],
  [
    'measurements for labels',
    toneEvents(300).map((event, i) => ({ ...event, label: `${i}` })),
    {},
    'more than 256',
  ],
  ['no epochs', toneEvents(4), { epochs: 0 }, 'The epochs must be a whole number from 1'],
  ['a wild rate', toneEvents(4), { learningRate: 9 }, 'The learning rate must be above 0 and at most 0.1'],
  ['the task of the states model', toneEvents(4), { task: 'states' }, 'cannot be "states"'],
])('refuses %s', async (_, events, settings, message) => {
  await expect(trainClassifierModel(events, settings)).rejects.toThrow(message);
});

test('thins a large class evenly, and keeps a rare one whole', async () => {
  const [event] = toneEvents(1);
  const events = Array.from({ length: 40_000 }, (_, i) => ({
    ...event,
    timeUs: i,
    label: i % 400 ? 'common' : 'rare',
  }));
  const [common, rare] = await gatherExamples(events, new Random(1), silent);
  expect([common.length, rare.length]).toEqual([19_900, 100]);
  expect(common.filter(({ timeUs }) => timeUs < 20_000).length / common.length).toBeCloseTo(0.5, 1.5);
});

test('a search keeps the recipe with the least cross-entropy, and 7:2:1 never trains on its test set', async () => {
  const events = Array.from({ length: 10 }, (_, seed) =>
    toneEvents(4, { asset: `coupon${seed}`, seed }),
  ).flat();
  const { manifest } = await trainClassifierModel(events, {
    epochs: 1,
    split: '7:2:1',
    search: 2,
    layersPerBlock: 1,
  });
  const { search, validation, test } = manifest.scores;
  const {
    accuracy: _,
    crossEntropy,
    ...recipe
  } = search.toSorted((a, b) => a.crossEntropy - b.crossEntropy)[0];
  expect(search).toMatchObject([{ learningRate: 0.0009, batchSize: 8 }, { layersPerBlock: 1 }]);
  expect(manifest.training).toMatchObject(recipe);
  expect(validation).toMatchObject({ events: 8, crossEntropy });
  expect([test.events, manifest.trainedOn.events]).toEqual([4, 36]);
  expect([...manifest.trainedOn.sensors.map(({ asset }) => asset), ...validation.recordings]).not.toContain(
    test.recordings[0],
  );
});

test("a search draws from the paper's ranges, each recipe once", () => {
  const recipes = recipesFor(100, {}, 1000, new Random(1));
  const valuesOf = (name) => [...new Set(recipes.map((recipe) => recipe[name]))].sort((a, b) => a - b);
  expect(recipes).toHaveLength(13 * 6 * 4);
  expect(recipes[0]).toEqual({
    epochs: 150,
    batchSize: 8,
    learningRate: 0.0009,
    layersPerBlock: 6,
    flip: 'sign',
  });
  expect([valuesOf('learningRate')[0], valuesOf('learningRate')[12]]).toEqual([0.0004, 0.0016]);
  expect(valuesOf('batchSize')).toEqual([4, 6, 8, 10, 12, 14]);
  expect(valuesOf('layersPerBlock')).toEqual([6, 8, 10, 12]);
});

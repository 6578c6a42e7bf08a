import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { checkSegmented } from '../../src/feeds/check-segmented.ts';
import { evaluate } from '../../src/jobs/evaluate.ts';
import { trainClassifier } from '../../src/jobs/train-classifier.ts';
import { Classifier } from '../../src/models/classifier/classifier.ts';
import { samplesOf } from '../../src/records/samples.ts';
import { upTo } from '../../src/runtime/topology.ts';
import { loadTopology } from '../../src/runtime/topology-file.ts';
import { toneEvents } from '../support/classifier.ts';
import { crackle, readJsonLines, scratchFolder } from '../support/command-line.ts';
import { addTone, chunksOf, noise, quantised, runEnd, runOf } from '../support/continuous-signals.ts';
import { drive, ofKind } from '../support/drive.ts';
import { saveWav } from '../support/recordings.ts';

const RATE_HZ = 20_000;
const HUMS = { close: 0.3, far: 0.1 };
const drilling = (label, length, seed) => quantised(addTone(noise(length, 100, seed), 200, HUMS[label]));

const root = scratchFolder();
for (const label of Object.keys(HUMS)) {
  mkdirSync(join(root, 'data', label), { recursive: true });
  for (const seed of [1, 2])
    await saveWav(join(root, 'data', label, `${seed}.wav`), [drilling(label, 4000, seed)], RATE_HZ);
}
const out = join(root, 'model');
const model = await Classifier.open(
  await trainClassifier([join(root, 'data')], { out, task: 'location', segmentSamples: 256, epochs: 3 }),
);

const segmentsOf = (records, batchSize?) =>
  drive({ fft: {}, segment: {} }, records, { models: [model], batchSize });

test('windows slide by the stored hop, however the signal is chunked and batched', async () => {
  const samples = drilling('far', 60_000, 3);
  const sizes = fc.array(fc.integer({ min: 300, max: 9000 }), { minLength: 1 });
  const property = fc.asyncProperty(sizes, fc.integer({ min: 1, max: 9 }), async (sizes, batchSize) => {
    const { output } = await segmentsOf(runOf(samples, { sampleRateHz: RATE_HZ, sizes }), batchSize);
    const segments = ofKind(output, 'segment');
    expect(segments).toHaveLength(467);
    for (const i of [0, 1, 255, 256, 466]) {
      expect(segments[i]).toMatchObject({
        startUs: 6400 * i,
        timeUs: 6400 * i + 12_750,
        eventId: `coupon/1/run/${128 * i}`,
      });
      expect(samplesOf(segments[i].signal)).toEqual(samples.slice(128 * i, 128 * i + 256));
    }
    const latest = output.map((_, i) => ofKind(output.slice(0, i), 'progress').at(-1)?.timeUs ?? 0);
    expect(output.filter(({ timeUs }, i) => timeUs < latest[i])).toEqual([]);
  });
  await fc.assert(property, { seed: 1, numRuns: 4 });
});

test('no window spans a gap, and a stretch too short for one is judged as it is', async () => {
  const stretch = (length, index) => chunksOf(drilling('far', length, 1), { sampleRateHz: RATE_HZ, index });
  const { output } = await segmentsOf([...stretch(400, 0), ...stretch(200, 1000), runEnd(1e6)]);
  const spans = ofKind(output, 'segment').map(({ startUs, signal }) => [
    startUs / 50,
    samplesOf(signal).length,
  ]);
  expect(spans).toEqual([
    [0, 256],
    [128, 256],
    [1000, 200],
  ]);
});

test('writes nothing without a segmented classifier, and markers reach the diagnoses by one way', async () => {
  const end = runEnd(1e6);
  const signal = runOf(drilling('far', 1000, 1), { sampleRateHz: RATE_HZ });
  expect((await drive({ fft: {}, segment: {} }, signal)).output).toEqual([]);
  expect(ofKind((await segmentsOf(signal)).output, 'end')).toHaveLength(1);
  expect((await drive({ densenet: {} }, [...toneEvents(1), end], { models: [model] })).output).toEqual([]);
});

test('refuses a rate at which a segment would not fit a record', async () => {
  const { rejected } = await segmentsOf(runOf(drilling('far', 1000, 1), { sampleRateHz: 1e7 }));
  expect(rejected[0].error.message).toContain('at 10000 kS/s its segments pass the limit');
});

test('run and evaluate cut a new recording alike, with labels from a table', async () => {
  const samples = Int16Array.of(...drilling('close', 2560, 7), ...drilling('far', 2560, 8));
  const input = await saveWav(join(root, 'new.wav'), [samples], RATE_HZ);
  const labels = join(root, 'labels.csv');
  writeFileSync(labels, 'from,to,location\n0,0.128,close\n0.128,,far\n');
  expect(await evaluate([input], { model: out, labels })).toMatchObject({
    accuracy: 1,
    events: 38,
    unlabelled: 1,
  });

  await crackle('run', '--model', out, '--input', input, '--out', join(root, 'run'));
  const diagnosed = readJsonLines(join(root, 'run', 'diagnoses.jsonl')).map(({ label }) => label);
  expect(diagnosed.toSpliced(19, 1)).toEqual([...new Array(19).fill('close'), ...new Array(19).fill('far')]);
});

test('steady emission is cut into segments without being asked', async () => {
  const options = { out: join(root, 'default'), epochs: 1, layersPerBlock: 1 };
  const { manifest } = await trainClassifier([join(root, 'data')], options);
  expect(manifest.preprocessing).toMatchObject({
    samples: 2048,
    segmentation: { lengthUs: 102_400, hopUs: 51_200 },
  });
});

test('a run that could give the model no segments is refused', async () => {
  const topology = await loadTopology();
  expect(() => checkSegmented([model], upTo('transitions', topology))).toThrow('the topology cuts none');
  expect(() => checkSegmented([model], topology, [{ topic: 'events', path: 'x.avro' }])).toThrow(
    'x.avro holds only events',
  );
});

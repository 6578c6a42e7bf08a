/** Simulated recordings, models trained on their like, and what the embedded runner makes of them. */
import { join } from 'node:path';
import { crackle, readJsonLines, scratchFolder } from './command-line.ts';
import { differences } from './same-records.ts';

const TOPICS = ['events', 'states', 'transitions', 'damage', 'diagnoses', 'stages'];

export async function simulatedScenario() {
  const folder = scratchFolder();
  const [hits, coupon, run] = ['hits.npz', 'coupon.wav', 'run'].map((name) => join(folder, name));
  await crackle('simulate', '--out', hits, '--duration', 8, '--seed', 2);
  await crackle('simulate', '--out', coupon, '--duration', 8, '--seed', 3);
  const models = ['--model', ...(await trainModels(folder))];
  await crackle('run', ...models, '--input', hits, coupon, '--out', run);
  const expected = Object.fromEntries(
    TOPICS.map((topic) => [topic, readJsonLines(join(run, `${topic}.jsonl`))]),
  );
  return {
    hits,
    coupon,
    models,
    expected,
    /** Waits until a namespace has as many records as the embedded run, and tells how they differ. */
    async differencesIn(space) {
      const found = [];
      for (const topic of TOPICS) {
        found.push(...differences(await space.atLeast(topic, expected[topic].length), expected[topic]));
      }
      return found;
    },
  };
}

/** A states model and a classifier for simulated coupons. */
export async function trainModels(folder) {
  const [hits, states, classifier] = ['training.npz', 'states', 'classifier'].map((name) =>
    join(folder, name),
  );
  await crackle('simulate', '--out', hits, '--duration', 4);
  await crackle('train', 'states', hits, '--out', states);
  await crackle('train', 'classifier', hits, '--out', classifier, '--epochs', 1);
  return [states, classifier];
}

/** Simulated recordings, models trained on their like, and what the embedded runner makes of them. */
import { join } from 'node:path';
import { crackle, readJsonLines, scratchFolder } from './command-line.ts';
import { differences } from './same-records.ts';

const TOPICS = ['events', 'states', 'transitions', 'diagnoses'];

export async function simulatedScenario() {
  const folder = scratchFolder();
  const [training, hits, coupon, states, classifier, run] = [
    'training.npz',
    'hits.npz',
    'coupon.wav',
    'states',
    'classifier',
    'run',
  ].map((name) => join(folder, name));
  await crackle('simulate', '--out', training, '--duration', 4);
  await crackle('simulate', '--out', hits, '--duration', 8, '--seed', 2);
  await crackle('simulate', '--out', coupon, '--duration', 8, '--seed', 3);
  await crackle('train', 'states', training, '--out', states);
  await crackle('train', 'classifier', training, '--out', classifier, '--epochs', 1);
  const models = ['--model', states, classifier];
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

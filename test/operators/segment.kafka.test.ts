import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { trainClassifier } from '../../src/jobs/train-classifier.ts';
import { crackle, readJsonLines, scratchFolder, tryCrackle } from '../support/command-line.ts';
import { addTone, noise, quantised } from '../support/continuous-signals.ts';
import { describeOnKafka, newNamespace } from '../support/kafka.ts';
import { saveWav } from '../support/recordings.ts';
import { differences } from '../support/same-records.ts';

describeOnKafka('a classifier of sliding windows', () => {
  test('gives the diagnoses of the embedded runner, once promoted and in a replay', async () => {
    const root = scratchFolder();
    const drilling = (folder, length, frequency) => {
      mkdirSync(join(root, folder));
      return saveWav(
        join(root, folder, 'drill.wav'),
        [quantised(addTone(noise(length), 20, frequency))],
        20_000,
      );
    };
    const out = join(root, 'model');
    const training = [await drilling('close', 4000, 0.3), await drilling('far', 4000, 0.1)];
    const { id } = await trainClassifier(training, {
      out,
      segmentSamples: 256,
      epochs: 1,
      layersPerBlock: 1,
    });
    const input = await drilling('new', 60_000, 0.3);
    await crackle('run', '--model', out, '--input', input, '--out', join(root, 'run'));
    const expected = readJsonLines(join(root, 'run', 'diagnoses.jsonl'));
    expect(expected).toHaveLength(467);

    const space = newNamespace();
    await space.startWorker('--topology', 'high-rate', '--partitions', 1);
    await crackle('model', 'promote', out, ...space.flags);
    await space.publish(input);
    expect(differences(await space.atLeast('diagnoses', expected.length), expected)).toEqual([]);

    const replayed = JSON.parse(await crackle('replay', '--model', id, '--json', ...space.flags));
    expect(replayed.tasks).toMatchObject([{ task: 'severity', paired: expected.length, agreement: 1 }]);
    expect((await tryCrackle('replay', ...space.flags)).stderr).toMatch(
      new RegExp(`${id} judges sliding windows.*Add --detect-again`),
    );
  });
});

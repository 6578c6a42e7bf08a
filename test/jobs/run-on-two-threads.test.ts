import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { simulateCoupon } from '../../src/daq/simulator/coupon.ts';
import { CrackleError } from '../../src/errors.ts';
import { feedOf } from '../../src/jobs/feeds.ts';
import { loadModel } from '../../src/jobs/run.ts';
import { runEmbedded } from '../../src/jobs/run-embedded.ts';
import { runOnTwoThreads } from '../../src/jobs/run-on-two-threads.ts';
import { silent } from '../../src/reporter.ts';
import { loadTopology } from '../../src/runtime/topology-file.ts';
import { crackle, readJsonLines, scratchFolder } from '../support/command-line.ts';
import { differences } from '../support/same-records.ts';
import { statesModel } from '../support/states.ts';

const [recording, trained] = ['coupon.wav', 'model'].map((name) => join(scratchFolder(), name));
await crackle('simulate', '--out', recording, '--duration', 3);
await crackle('train', 'states', recording, '--out', trained);
const model = await loadModel(trained);
const topology = await loadTopology();
const coupon = (asset) => ({
  ...feedOf(simulateCoupon({ asset, durationS: 3, sensors: 2 }).source),
  path: `${asset}.wav`,
  sizeBytes: 0,
});
const work = (feeds) => ({ topology, models: [model], feeds, reporter: silent });
const newFolder = () => join(scratchFolder(), 'results');

describe('a run on two threads', () => {
  it('writes what a run on one does', async () => {
    const [one, two] = [newFolder(), newFolder()];
    const feeds = [coupon('left'), coupon('right')];
    const { sensors, notices } = await runEmbedded({ ...work(feeds), out: one });

    expect(await runOnTwoThreads(two, work(feeds))).toEqual({ sensors, notices });
    for (const topic of ['events', 'states', 'transitions', 'conditions', 'alarms']) {
      const [expected, actual] = [one, two].map((folder) => readJsonLines(join(folder, `${topic}.jsonl`)));
      expect(expected.length, topic).toBeGreaterThan(0);
      expect(differences(actual, expected)).toEqual([]);
    }
    expect(readFileSync(join(two, 'events.avro')).equals(readFileSync(join(one, 'events.avro')))).toBe(true);
  });

  it('names the file whose event the model does not fit, although later files were read', async () => {
    const models = [await statesModel()];
    const feeds = [coupon('first'), coupon('next')];
    const error = await runOnTwoThreads(newFolder(), { ...work(feeds), models }).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(CrackleError);
    expect(error.message).toMatch(/^first\.wav: The states model does not fit/);
  });

  it('fails with the error of a file that cannot be read', async () => {
    const damaged = {
      ...coupon('damaged'),
      records() {
        throw new CrackleError('input', 'damaged.wav: it is cut off.');
      },
    };
    await expect(runOnTwoThreads(newFolder(), work([coupon('whole'), damaged]))).rejects.toThrow(
      'is cut off',
    );
  });
});

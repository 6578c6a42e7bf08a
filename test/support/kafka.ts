/** For tests on a real broker. Each works in a namespace of its own, through the built command line. */
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { Kafka, logLevel } from 'kafkajs';
import { describe, inject, onTestFailed, onTestFinished, vi } from 'vitest';
import { silent } from '../../src/reporter.ts';
import { withCluster } from '../../src/runtime/kafka/cluster.ts';
import { readRecords } from '../../src/runtime/kafka/read-records.ts';
import { committedRanges } from '../../src/runtime/kafka/read-topic.ts';
import { metricTotal, startCrackle } from './background.ts';
import { crackle, readJsonLines, scratchFolder } from './command-line.ts';
import { collect } from './drive.ts';

export const BROKERS = inject('brokers');

/** broker-setup.ts has said why, if these are skipped. */
export const describeOnKafka = describe.skipIf(!BROKERS);

/** Whether a test can start brokers of its own, to stop or to secure them. */
export const HAS_JARS = inject('hasJars');

export function eventually(check) {
  return vi.waitFor(check, { timeout: 120_000, interval: 200 });
}

export function newNamespace(brokers = BROKERS, namespace = `test-${randomUUID().slice(0, 8)}`) {
  const flags = ['--brokers', brokers, '--namespace', namespace];
  const folder = scratchFolder();
  const start = (...args) => {
    const process = startCrackle(...args, ...flags);
    onTestFinished(() => process.stop('SIGKILL'));
    onTestFailed(() => console.error(`crackle ${args[0]} said:\n${process.output()}`));
    return process;
  };
  const exported = async (topic) => {
    const out = join(folder, `${topic}.jsonl`);
    await crackle('export', topic, '--out', out, ...flags);
    return readJsonLines(out);
  };
  return {
    namespace,
    brokers,
    flags,
    /** An independent client, as an integrator would use. */
    kafkajs: new Kafka({ brokers: brokers.split(','), logLevel: logLevel.NOTHING }),
    start,
    exported,
    /** With the bulk arrays, markers and commands that an export leaves out. */
    allRecords: (topic) =>
      withCluster({ brokers, namespace }, async (cluster) => {
        // A broker answers a commit before it has marked it in the topic. Reading all that is written waits for that.
        const ranges = await cluster.ranges(await committedRanges(cluster, topic), 'written');
        return (await collect(readRecords(cluster, ranges, silent))).flat();
      }),
    publish: (...args) => crackle('publish', ...args, ...flags),
    /** Resolves once the worker serves its endpoints, which is before it has joined its groups. */
    async startWorker(...args) {
      const worker = start('run', ...args);
      const [, url] = await worker.says(/Metrics: (\S+)\/metrics/);
      return { ...worker, url, metric: (name) => metricTotal(url, name) };
    },
    /** The records of a topic, once it has at least this many. */
    async atLeast(topic, count) {
      for (const deadline = Date.now() + 120_000; ; ) {
        const records = await exported(topic);
        if (records.length >= count) return records;
        if (Date.now() > deadline) throw new Error(`${topic} has ${records.length} of ${count} records`);
      }
    },
  };
}

/** Connects a client of kafkajs for the length of a test. */
export async function opened(client) {
  await client.connect();
  onTestFinished(() => client.disconnect());
  return client;
}

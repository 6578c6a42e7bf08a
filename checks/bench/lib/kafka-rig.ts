/** A broker on this machine's own cores, and ways to load it and to time what reads it. */

import { join } from 'node:path';
import type { AnyRecord } from '../../../src/records/generated.ts';
import { decodeRecord } from '../../../src/runtime/codec.ts';
import { type Cluster, partitionsOf, withCluster } from '../../../src/runtime/kafka/cluster.ts';
import { Fetcher } from '../../../src/runtime/kafka/fetcher.ts';
import { Publisher } from '../../../src/runtime/kafka/publisher.ts';
import { DEFAULT_PARTITIONS, dataTopic, ensureTopics } from '../../../src/runtime/kafka/topics.ts';
import { startCrackle } from '../../../test/support/background.ts';
import { crackle, scratchFolder } from '../../../test/support/command-line.ts';
import { channelTicks, type Load } from '../../lib/channels.ts';
import { kafkaFlags, startBroker, withAdmin } from '../../lib/kafka.ts';

const PATIENCE_MS = 300_000;
const TOPICS = [dataTopic('event'), dataTopic('state'), dataTopic('transition')];

export const folder = scratchFolder();
const trainingHits = join(folder, 'training.wav');
export const statesModel = join(folder, 'states');
const [broker] = await Promise.all([
  startBroker(),
  crackle('simulate', '--out', trainingHits, '--duration', 10, '--sensors', 1).then(() =>
    crackle('train', 'states', trainingHits, '--out', statesModel),
  ),
]);
export const closeRig = (): Promise<void> => broker.stop('SIGKILL');
let namespaces = 0;

/** Gives `work` a new namespace, and frees its disk space afterwards. */
export async function inNamespace<T>(work: (cluster: Cluster) => Promise<T>): Promise<T> {
  const result = await withCluster(
    { brokers: broker.address, namespace: `bench${++namespaces}` },
    async (cluster) => {
      await ensureTopics(cluster, TOPICS);
      return work(cluster);
    },
  );
  await withAdmin(broker.address, async (admin) =>
    admin.deleteTopics({
      topics: (await admin.listTopics()).filter((topic) => /\.(waveforms|spectra)$/.test(topic)),
    }),
  );
  return result;
}

/** Publishes a load. `before` is awaited ahead of each instant's chunks, with their number. */
export async function send(
  cluster: Cluster,
  load: Load,
  before?: (tick: number) => Promise<void>,
): Promise<void> {
  const publisher = await Publisher.open(cluster, DEFAULT_PARTITIONS);
  let tick = 0;
  for (const records of await channelTicks(load)) {
    await before?.(tick++);
    for (const record of records) await publisher.send('waveforms', record);
  }
  await publisher.flush();
  await publisher.close();
}

/** Hears each record of a topic as it is committed, until every channel's run has ended there. */
export async function follow(
  cluster: Cluster,
  topic: string,
  ends: number,
  hear: (record: AnyRecord) => void = () => {},
): Promise<void> {
  const fetcher = await Fetcher.open(cluster, { 'group.id': cluster.named('reader') });
  fetcher.consumer.assign(
    partitionsOf(cluster.named(topic), DEFAULT_PARTITIONS).map((place) => ({ ...place, offset: 0 })),
  );
  const deadlineMs = performance.now() + PATIENCE_MS;
  for (let ended = 0; ended < ends; ) {
    if (performance.now() > deadlineMs) throw new Error(`Only ${ended} of ${ends} runs ended in ${topic}.`);
    for (const { value } of await fetcher.poll(100)) {
      const record = decodeRecord(value as Buffer);
      if (record.kind === 'end') ended++;
      hear(record);
    }
  }
  await fetcher.close();
}

export interface Reader {
  says(pattern: RegExp): Promise<unknown>;
  stop(signal: string): Promise<unknown>;
}

export function startWorker(cluster: Cluster, topology: string, ...models: string[]) {
  const flags = [...kafkaFlags(cluster.connection), '--metrics', 0];
  return startCrackle('run', ...flags, '--topology', topology, '--model', statesModel, ...models);
}

/**
 * Seconds that processes take over a load that is waiting for them: from when the first says that it has its
 * partitions, until the last transition is committed.
 */
export function drain(
  load: Load,
  start: (cluster: Cluster) => Reader[],
  after?: (cluster: Cluster) => Promise<void>,
): Promise<number> {
  return inNamespace(async (cluster) => {
    await send(cluster, load);
    const readers = start(cluster);
    await Promise.race(readers.map((reader) => reader.says(/signal is running/)));
    const startMs = performance.now();
    await follow(cluster, 'transitions', load.channels);
    const seconds = (performance.now() - startMs) / 1000;
    await Promise.all(readers.map((reader) => reader.stop('SIGKILL')));
    await after?.(cluster);
    return seconds;
  });
}

/** The same for a load that is published meanwhile, as fast as it can be: from its first chunk to the last transition. */
export function keepUp(
  load: Load,
  start: (cluster: Cluster) => Reader[],
  last = 'transitions',
): Promise<number> {
  return inNamespace(async (cluster) => {
    const readers = start(cluster);
    await Promise.all(readers.map((reader) => reader.says(/(is running.*){3}/s)));
    let startMs = 0;
    const sent = send(cluster, load, async () => {
      startMs ||= performance.now();
    });
    await Promise.all([sent, follow(cluster, last, load.channels)]);
    const seconds = (performance.now() - startMs) / 1000;
    await Promise.all(readers.map((reader) => reader.stop('SIGKILL')));
    return seconds;
  });
}

export function megasamplesOf({ channels, seconds, sampleRateHz = 1e6 }: Load): number {
  return (channels * seconds * sampleRateHz) / 1e6;
}

/**
 * A thousand sensors on two workers: their state, changelog traffic and metrics, and the recovery from a kill -9.
 * Each sensor sends one short chunk a second, so that it has all the state of a live one at little cost.
 */

import { setTimeout as sleep } from 'node:timers/promises';
import { type Cluster, partitionsOf, withCluster } from '../../src/runtime/kafka/cluster.ts';
import { Publisher } from '../../src/runtime/kafka/publisher.ts';
import { readRanges } from '../../src/runtime/kafka/read-topic.ts';
import { DEFAULT_PARTITIONS } from '../../src/runtime/kafka/topics.ts';
import { loadTopology } from '../../src/runtime/topology-file.ts';
import { scratchFolder } from '../../test/support/command-line.ts';
import { trainModels } from '../../test/support/scenario.ts';
import { channelTicks } from '../lib/channels.ts';
import { check, figure, section } from '../lib/checks.ts';
import { startBroker } from '../lib/kafka.ts';
import { Plant } from './lib/plant.ts';

const TICKS = 40;
const LOAD = { channels: 1000, chunkSamples: 10_000, seconds: TICKS / 100, hitsPerSecond: 10 };

async function publish(cluster: Cluster, onTick: (tick: number) => void): Promise<void> {
  const publisher = await Publisher.open(cluster, DEFAULT_PARTITIONS);
  let tick = 0;
  for (const records of await channelTicks(LOAD)) {
    const second = sleep(1000);
    onTick(tick++);
    for (const record of records) await publisher.send('waveforms', record);
    await second;
  }
  await publisher.flush();
  await publisher.close();
}

/** The bytes written to the changelogs since a moment, and the largest that each key's state has been. */
async function changelogBytes(cluster: Cluster, sinceMs = 0): Promise<{ written: number; held: number }> {
  const { partitions } = await cluster.describe();
  const logs = [...partitions].flatMap(([topic, count]) =>
    topic.includes('.changelog.') ? partitionsOf(topic, count) : [],
  );
  const largest = new Map<string, number>();
  let written = 0;
  for await (const messages of readRanges(cluster, await cluster.ranges(logs, 'committed'))) {
    for (const { topic, key, size, timestamp = 0 } of messages) {
      if (timestamp < sinceMs) continue;
      written += size;
      largest.set(`${topic} ${key}`, Math.max(size, largest.get(`${topic} ${key}`) ?? 0));
    }
  }
  return { written, held: [...largest.values()].reduce((sum, size) => sum + size, 0) };
}

const folder = scratchFolder();
const [broker, models] = await Promise.all([startBroker(), trainModels(folder)]);
section(`${LOAD.channels} simulated sensors, ${TICKS} chunks each`);
await withCluster({ brokers: broker.address, namespace: 'farm' }, async (cluster) => {
  const topology = await loadTopology('composite');
  const plant = new Plant({
    cluster,
    topology,
    folder,
    models: ['--model', ...models],
    recordings: [],
    transactions: true,
  });
  await plant.staff(2);
  let recovery = Promise.resolve(Number.NaN);
  let halfwayMs = 0;
  await publish(cluster, (tick) => {
    if (tick !== TICKS / 2) return;
    halfwayMs = Date.now();
    plant.workers[0].signal('SIGKILL');
    recovery = plant.recoveryFrom(plant.workers[0]);
  });
  const seconds = await recovery;
  check('work resumes within 15 s of a kill -9', seconds <= 15, `${seconds.toFixed(1)} s`);
  while (await plant.catchUp());

  const page = await (await fetch(plant.workers[0].metricsUrl)).text();
  const sensors = new Set(page.match(/asset="[^"]*",sensor="[^"]*"/g)).size;
  check(
    'the survivor labels at most 201 sensors',
    sensors > 0 && sensors <= 201,
    `${sensors}, in ${page.match(/^crackle_/gm)?.length} series`,
  );
  figure(
    'its memory',
    `${(Number(page.match(/^process_resident_memory_bytes (\d+)/m)?.[1]) / 1e6).toFixed(0)} MB resident`,
  );
  const { written, held } = await changelogBytes(cluster);
  check(
    'state at its largest is under 100 kB a sensor',
    held / LOAD.channels < 1e5,
    `${(held / LOAD.channels / 1000).toFixed(1)} kB`,
  );
  const later = await changelogBytes(cluster, halfwayMs);
  figure('the same once the noise is learned', `${(later.held / LOAD.channels / 1000).toFixed(1)} kB`);
  figure('changelog traffic', `${(written / LOAD.channels / TICKS / 1000).toFixed(1)} kB for each chunk`);
  await plant.close();
});
await broker.stop('SIGKILL');

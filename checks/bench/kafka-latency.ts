/** From publishing a chunk to reading its hit's committed state, live, with the broker on the same cores. */

import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { table } from '../../src/cli/table.ts';
import { crackle } from '../../test/support/command-line.ts';
import type { Load } from '../lib/channels.ts';
import { verdict } from '../lib/checks.ts';
import {
  closeRig,
  folder,
  follow,
  inNamespace,
  keepUp,
  megasamplesOf,
  send,
  startWorker,
} from './lib/kafka-rig.ts';

const QUIET: Load = { channels: 48, seconds: 12, hitsPerSecond: 1, chunkSamples: 125_000 };
const LIVE_S = 24;
/** A worker's code is compiled as it first runs. */
const WARM_UP_US = 3e6;

/** The latencies of each topic's records, in ms, sorted. */
function latencies(topology: string, load: Load, topics: string[], ...models: string[]): Promise<number[][]> {
  return inNamespace(async (cluster) => {
    const worker = startWorker(cluster, topology, ...models);
    await worker.says(/(is running.*){3}/s);
    const chunkMs = load.chunkSamples / 1000;
    let zeroMs = 0;
    const heard = topics.map(async (topic) => {
      const found: number[] = [];
      await follow(cluster, topic, load.channels, (record) => {
        if ((record.kind !== 'state' && record.kind !== 'diagnosis') || record.timeUs < WARM_UP_US) return;
        // From when the chunk was due, so that a publisher that falls behind counts too.
        found.push(performance.now() - zeroMs - chunkMs * Math.floor(record.timeUs / 1000 / chunkMs));
      });
      return found.sort((a, b) => a - b);
    });
    await send(cluster, load, async (tick) => {
      zeroMs ||= performance.now();
      await sleep(Math.max(0, zeroMs + tick * chunkMs - performance.now()));
    });
    const all = await Promise.all(heard);
    await worker.stop('SIGKILL');
    return all;
  });
}

function row(name: string, sorted: number[], targetMs?: number): (string | number)[] {
  const [median, worst] = [0.5, 0.99].map((share) => Math.round(sorted[Math.floor(share * sorted.length)]));
  return [
    name,
    sorted.length,
    median,
    worst,
    ...(targetMs ? [targetMs, verdict(worst <= targetMs)] : ['-', '']),
  ];
}

const rows = [];
for (const [topology, targetMs] of [
  ['high-rate', 250],
  ['composite', 1000],
] as const) {
  const full = megasamplesOf(QUIET) / (await keepUp(QUIET, (cluster) => [startWorker(cluster, topology)]));
  const channels = Math.ceil(full / 2);
  const [states] = await latencies(topology, { ...QUIET, channels, seconds: LIVE_S }, ['states']);
  rows.push(row(`${topology}, ${channels} channels, half of full load`, states, targetMs));
}

const [hits, classifier] = [join(folder, 'hits.npz'), join(folder, 'classifier')];
await crackle('simulate', '--out', hits, '--duration', 4);
await crackle('train', 'classifier', hits, '--out', classifier, '--epochs', 1);
const storm = { ...QUIET, channels: 64, seconds: LIVE_S, hitsPerSecond: 2000 / 64 };
const [alone] = await latencies('high-rate', storm, ['states']);
rows.push(row('storm on 64 channels, no classifier: states', alone));
const [states, diagnoses] = await latencies('high-rate', storm, ['states', 'diagnoses'], classifier);
rows.push(row('storm on 64 channels: states', states), row('storm on 64 channels: diagnoses', diagnoses));
await closeRig();
console.log(
  `\nChunk published to result committed\n${table(['', 'hits', 'median ms', '99% ms', 'target', ''], rows)}`,
);

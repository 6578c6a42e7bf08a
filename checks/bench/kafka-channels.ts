/** How many channels a machine follows on Kafka with the broker on the same cores, by topology and by load. */

import { table } from '../../src/cli/table.ts';
import type { Cluster } from '../../src/runtime/kafka/cluster.ts';
import type { Load } from '../lib/channels.ts';
import { verdict } from '../lib/checks.ts';
import { closeRig, drain, keepUp, megasamplesOf, startWorker } from './lib/kafka-rig.ts';

const QUIET: Load = { channels: 48, seconds: 10, hitsPerSecond: 1, chunkSamples: 125_000 };

const CASES: { topology: string; workers: number; load: Load; target?: number }[] = [
  { topology: 'high-rate', workers: 1, load: QUIET, target: 128 },
  { topology: 'high-rate', workers: 2, load: QUIET },
  { topology: 'composite', workers: 1, load: QUIET, target: 64 },
  { topology: 'composite', workers: 2, load: QUIET },
  { topology: 'high-rate', workers: 1, load: { ...QUIET, channels: 1, seconds: 480 } },
  { topology: 'high-rate', workers: 1, load: { ...QUIET, channels: 256, seconds: 2 } },
  {
    topology: 'high-rate',
    workers: 1,
    load: { ...QUIET, channels: 6, seconds: 8, hitsPerSecond: 10, sampleRateHz: 1e7 },
  },
];

// The broker's code is compiled as it first runs.
await keepUp(QUIET, (cluster) => [startWorker(cluster, 'composite')]);
const ceiling = megasamplesOf(QUIET) / (await keepUp(QUIET, () => [], 'waveforms'));

const rows = [];
for (const { topology, workers, load, target } of CASES) {
  const start = (cluster: Cluster) => Array.from({ length: workers }, () => startWorker(cluster, topology));
  const backlogRate = megasamplesOf(load) / (await drain(load, start));
  const rate = megasamplesOf(load) / (await keepUp(load, start));
  const channelRate = (load.sampleRateHz ?? 1e6) / 1e6;
  rows.push([
    topology,
    workers,
    `${load.channels} at ${channelRate} MS/s`,
    Math.round(backlogRate),
    Math.round(rate),
    Math.floor(rate / channelRate),
    ...(target === undefined ? ['-', ''] : [target, verdict(rate >= target)]),
  ]);
}
await closeRig();
console.log(
  `\nSimulated channels, as a backlog and with the publisher on the same cores\n${table(['topology', 'workers', 'sensors', 'backlog MS/s', 'live MS/s', 'channels', 'target', ''], rows)}`,
);
console.log(`With no worker, publishing and only reading: ${Math.round(ceiling)} MS/s`);

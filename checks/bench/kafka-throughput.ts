/** Waveforms to transitions on Kafka, exactly once, against Quix Streams and against only reading them. */

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { avroTypes } from '../../src/records/avro-types.ts';
import { headerOf } from '../../src/runtime/codec.ts';
import type { Cluster } from '../../src/runtime/kafka/cluster.ts';
import { committedRanges, readRanges } from '../../src/runtime/kafka/read-topic.ts';
import { recordsIn } from '../lib/kafka.ts';
import { startPython } from '../lib/python.ts';
import {
  closeRig,
  drain,
  folder,
  inNamespace,
  megasamplesOf,
  send,
  startWorker,
  statesModel,
} from './lib/kafka-rig.ts';
import { wallSeconds } from './lib/race.ts';
import { agreement, type HitState, printTable } from './lib/table.ts';

const LOAD = { channels: 48, seconds: 40, hitsPerSecond: 1, chunkSamples: 125_000 };
const QUIX = 'Quix Streams, two processes';
const BARE = 'A consumer that only reads';
const LEAST_AGREEMENT = 0.95;

const schemas = join(folder, 'schemas.json');
writeFileSync(
  schemas,
  JSON.stringify(
    [...avroTypes].map(([kind, type]) => [
      kind,
      headerOf(type).toString('hex'),
      type.schema({ exportAttrs: true }),
    ]),
  ),
);

function startQuix({ connection }: Cluster, number: number) {
  const args = [
    connection.brokers,
    connection.namespace,
    schemas,
    statesModel,
    join(folder, `${connection.namespace}-${number}`),
  ];
  return startPython('quix_states.py', args);
}

const found: HitState[][] = [];
async function keepStates(cluster: Cluster): Promise<void> {
  found.push(
    (await Array.fromAsync(recordsIn(cluster, 'states'))).filter((record) => record.kind === 'state'),
  );
}

// First, so that it also warms the broker up.
const bare = await inNamespace(async (cluster) => {
  await send(cluster, LOAD);
  const read = async (): Promise<void> => {
    for await (const _ of readRanges(cluster, await committedRanges(cluster, 'waveforms')));
  };
  return Math.min(await wallSeconds(read), await wallSeconds(read));
});
const workers = (count: number) => (cluster: Cluster) =>
  Array.from({ length: count }, () => startWorker(cluster, 'high-rate'));
const ours = [
  { name: 'Crackle, high-rate, two workers', seconds: await drain(LOAD, workers(2), keepStates) },
  { name: 'Crackle, high-rate, one worker', seconds: await drain(LOAD, workers(1)) },
];
const timings = [
  ...ours.sort((a, b) => a.seconds - b.seconds),
  {
    name: QUIX,
    seconds: await drain(LOAD, (cluster) => [1, 2].map((n) => startQuix(cluster, n)), keepStates),
  },
  { name: BARE, seconds: bare },
];
await closeRig();
const title = `Waveforms to transitions on Kafka, exactly once, with the broker on the same cores (${agreement(found[0], found[1], LEAST_AGREEMENT)})`;
printTable({ title, work: megasamplesOf(LOAD), unit: 'MS/s', targets: { [QUIX]: 2, [BARE]: 0.4 } }, timings);

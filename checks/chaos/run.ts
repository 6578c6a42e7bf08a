/**
 * Three workers on three brokers, under seeded faults. Every topic must end up with the embedded runner's records.
 * Usage: node checks/chaos/run.ts [--faults 100] [--seed 1] [--minutes LIMIT] [--without-transactions]
 */

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { type Cluster, withCluster } from '../../src/runtime/kafka/cluster.ts';
import { loadTopology } from '../../src/runtime/topology-file.ts';
import { Random } from '../../src/signal/random.ts';
import { scratchFolder } from '../../test/support/command-line.ts';
import { check, figure, section } from '../lib/checks.ts';
import { spread } from '../lib/time.ts';
import { startCluster } from './lib/cluster.ts';
import { compareTopics } from './lib/compare.ts';
import { CONTROL_FAULTS, FAULTS, type Scene } from './lib/faults.ts';
import { simulateInputs } from './lib/inputs.ts';
import { Plant } from './lib/plant.ts';

const { values } = parseArgs({
  options: {
    faults: { type: 'string', default: '100' },
    minutes: { type: 'string', default: 'Infinity' },
    seed: { type: 'string', default: '1' },
    'without-transactions': { type: 'boolean', default: false },
  },
});
const count = Number(values.faults);
const transactions = !values['without-transactions'];
const faults = transactions ? FAULTS : CONTROL_FAULTS;
const deadlineMs = Date.now() + 60_000 * Number(values.minutes);
const random = new Random(Number(values.seed));
/** The first guess at a fault's length, for pacing the publishers. */
const FAULT_S = 9;

/** Rounds of every kind, shuffled. The slow faults of brokers come in every second round. */
function drawFaults(): string[] {
  const kinds = Object.keys(faults);
  const drawn: string[] = [];
  for (let round = 0; drawn.length < count; round++) {
    drawn.push(...random.shuffled(kinds.filter((kind) => round % 2 === 0 || !kind.includes('broker'))));
  }
  return drawn.slice(0, count);
}

async function inflict(scene: Scene): Promise<void> {
  const { plant } = scene;
  await plant.staff();
  const startMs = Date.now();
  let done = 0;
  let underLoad = 0;
  let missed = 0;
  const perFaultS = (): number => ((Date.now() - startMs) / 1000 + 3 * FAULT_S) / (done + 3);
  const published = plant.publish(() =>
    Math.min((count - done) * perFaultS(), (deadlineMs - Date.now()) / 1000),
  );
  await sleep(3000);
  for (const kind of drawFaults()) {
    if (Date.now() > deadlineMs) break;
    if (plant.publishers.size > 0) underLoad++;
    const outcome = await faults[kind](scene);
    if (outcome.includes('idle, never')) missed++;
    console.log(`  ${String(++done).padStart(4)}  ${kind}: ${outcome}`);
    await plant.staff();
  }
  // What is left is sent again at full speed.
  for (const publisher of plant.publishers.values()) publisher.signal('SIGKILL');
  await published;
  while (await plant.catchUp());
  figure('faults that struck while recordings were being published', `${underLoad} of ${done}`);
  figure('faults that found their worker idle, and not at the step they were aimed at', String(missed));
}

async function judge(cluster: Cluster, { recoveries, exits }: Scene): Promise<void> {
  const topics = await compareTopics(cluster, topology, inputs);
  if (!transactions) {
    const faulty = topics.filter(({ differences }) => differences.length > 0).map(({ topic }) => topic);
    check(
      'without transactions the comparison fails',
      faulty.length > 0,
      faulty.join(', ') || 'nothing differs',
    );
    return;
  }
  for (const { topic, records, differences } of topics) {
    check(
      `${topic} equals the embedded run`,
      differences.length === 0,
      differences[0] ?? `${records} records`,
    );
  }
  const empty = ['transitions', 'diagnoses', 'alarms'].filter(
    (name) => !topics.find(({ topic }) => topic === name)?.records,
  );
  check(
    'there are transitions, diagnoses and alarms to compare',
    empty.length === 0,
    `${empty.length} empty`,
  );
  check("work resumes within 15 s of a worker's death", Math.max(...recoveries) <= 15, spread(recoveries));
  check('SIGTERM ends a worker within 5 s', Math.max(...exits) <= 5, spread(exits));
}

const folder = scratchFolder();
const topology = await loadTopology('composite');
const [inputs, kafka] = await Promise.all([
  simulateInputs(
    folder,
    count >= 50 ? { coupons: 3, sensors: 8, seriesS: 80 } : { coupons: 1, sensors: 4, seriesS: 20 },
  ),
  startCluster(folder, 3),
]);
section(
  `${count} faults, seed ${values.seed}, ${inputs.sensors} simulated sensors${transactions ? '' : ', no transactions'}`,
);
await withCluster({ brokers: kafka.brokers, namespace: 'chaos' }, async (cluster) => {
  const plant = new Plant({ cluster, topology, folder, transactions, ...inputs });
  const scene: Scene = { plant, kafka, random, recoveries: [], exits: [] };
  try {
    await inflict(scene);
    await judge(cluster, scene);
  } catch (error) {
    console.error(readFileSync(join(folder, 'workers.log'), 'utf8').split('\n').slice(-40).join('\n'));
    throw error;
  } finally {
    await plant.close();
    for (let node = 0; node < kafka.size; node++) await kafka.stop(node, 'SIGKILL');
  }
});

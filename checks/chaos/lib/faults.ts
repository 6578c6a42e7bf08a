/** What can go wrong. Each fault ends with the plant whole again, and says what it did. */

import { setTimeout as sleep } from 'node:timers/promises';
import type { Random } from '../../../src/signal/random.ts';
import { until } from '../../lib/time.ts';
import type { LocalCluster } from './cluster.ts';
import type { Plant } from './plant.ts';
import type { Wire, Worker } from './worker.ts';

export interface Scene {
  readonly plant: Plant;
  readonly kafka: LocalCluster;
  readonly random: Random;
  /** Seconds from each worker's death to the resumption of its work. */
  readonly recoveries: number[];
  /** Seconds that each worker took to exit after SIGTERM. */
  readonly exits: number[];
}

const COMMIT_STEPS = [
  'with results sent and offsets not',
  'with offsets sent and no commit',
  'just after a commit',
];
/** Only at this step do results come twice without transactions, since the position is saved with the state. */
const WITHOUT_STATE = 'with results sent and state not';
const KILL_STEPS = [WITHOUT_STATE, ...COMMIT_STEPS];
const PAUSE_STEPS = ['before a transaction', ...COMMIT_STEPS];
/** A worker that has no data at the moment never reaches the step. */
const TRIP_MS = 5000;

const pick = <T>(random: Random, choices: readonly T[]): T => choices[random.below(choices.length)];

/** A worker that holds only empty partitions never commits, so one at work is preferred. */
async function victim({ plant, random }: Scene): Promise<Worker> {
  const busy = (): Worker[] => plant.workers.filter(({ committedAtMs }) => Date.now() - committedAtMs < 500);
  await until(() => busy().length > 0, TRIP_MS);
  const choices = busy();
  return pick(random, choices.length > 0 ? choices : plant.workers);
}

async function strike(worker: Worker, wire: Wire): Promise<string> {
  worker.arm(wire);
  if (await until(() => worker.hasTripped || !worker.isAlive, TRIP_MS)) {
    worker.hasTripped = false;
    return wire.step;
  }
  worker.arm(null);
  worker.signal(wire.signal);
  return `idle, never ${wire.step}`;
}

async function mourn({ plant, recoveries }: Scene, worker: Worker): Promise<string> {
  await worker.exited;
  const seconds = await plant.recoveryFrom(worker);
  recoveries.push(seconds);
  return `resumed in ${seconds.toFixed(1)} s`;
}

async function killAt(scene: Scene, step: string): Promise<string> {
  const worker = await victim(scene);
  const when = await strike(worker, { step, signal: 'SIGKILL' });
  return `${when}; ${await mourn(scene, worker)}`;
}

type Fault = (scene: Scene) => Promise<string>;

/** For the control run, which has no transactions. */
export const CONTROL_FAULTS: Record<string, Fault> = {
  'kill -9 in a commit': (scene) => killAt(scene, WITHOUT_STATE),
};

export const FAULTS: Record<string, Fault> = {
  async 'kill -9 of a worker'(scene) {
    const worker = await victim(scene);
    worker.signal('SIGKILL');
    return mourn(scene, worker);
  },
  'kill -9 in a commit': (scene) => killAt(scene, pick(scene.random, KILL_STEPS)),
  async 'kill -9 in a restore'(scene) {
    const wire: Wire = { step: 'during a restore', signal: 'SIGKILL' };
    const worker = scene.plant.addWorker(wire);
    await until(() => !worker.isAlive || worker.runningSinceMs.size > 0, 60_000);
    return `${await strike(worker, wire)}; ${await mourn(scene, worker)}`;
  },
  async 'a zombie'(scene) {
    const { plant, random } = scene;
    const worker = await victim(scene);
    const when = await strike(worker, { step: pick(random, PAUSE_STEPS), signal: 'SIGSTOP' });
    await plant.recoveryFrom(worker);
    worker.signal('SIGCONT');
    await sleep(2000);
    return `frozen ${when}, woken after the others took over`;
  },
  async 'a worker joins and one leaves'({ plant, random, exits }) {
    const leaver = pick(random, plant.workers);
    plant.addWorker();
    await sleep(random.uniform(0, 4000));
    const startMs = Date.now();
    leaver.signal('SIGTERM');
    const code = await Promise.race([leaver.exited, sleep(30_000, 'no exit in 30 s', { ref: false })]);
    if (code !== 0) throw new Error(`SIGTERM to a worker gave ${code}.`);
    exits.push((Date.now() - startMs) / 1000);
    return `left in ${exits.at(-1)?.toFixed(1)} s`;
  },
  async 'kill -9 of a producer'({ plant, random }) {
    const publisher = pick(random, [...plant.publishers.values()]);
    await publisher?.stop('SIGKILL');
    return publisher ? 'it sends its recording again' : 'none was left';
  },
  async 'a broker restarts'({ plant, kafka, random }) {
    const node = random.below(kafka.size);
    await kafka.stop(node, 'SIGTERM');
    await kafka.start(node);
    await plant.catchUp();
    return `node ${node}`;
  },
  async 'a broker is lost'({ plant, kafka, random }) {
    const node = random.below(kafka.size);
    const startMs = Date.now();
    await kafka.stop(node, 'SIGKILL');
    await sleep(1000);
    await plant.catchUp();
    const seconds = (Date.now() - startMs) / 1000;
    await kafka.start(node);
    return `node ${node}; the other two carried on after ${seconds.toFixed(1)} s`;
  },
};

/** Workers and the publishers that feed them, kept going by a supervisor. */

import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Cluster, partitionsOf, placeOf } from '../../../src/runtime/kafka/cluster.ts';
import { GroupOffsets } from '../../../src/runtime/kafka/group-offsets.ts';
import { DEFAULT_PARTITIONS } from '../../../src/runtime/kafka/topics.ts';
import type { Topology } from '../../../src/runtime/topology-file.ts';
import { startCrackle } from '../../../test/support/background.ts';
import { kafkaFlags } from '../../lib/kafka.ts';
import { until } from '../../lib/time.ts';
import { type Wire, Worker } from './worker.ts';

const PATIENCE_MS = 180_000;

const keyOf = (group: string, place: Parameters<typeof placeOf>[0]): string =>
  `${group} on ${placeOf(place)}`;

export interface PlantOptions {
  readonly cluster: Cluster;
  readonly topology: Topology;
  readonly folder: string;
  readonly models: readonly string[];
  readonly recordings: readonly { path: string; durationS: number }[];
  readonly transactions: boolean;
}

export class Plant {
  readonly workers: Worker[] = [];
  /** Each sends one recording, from its beginning again after it was killed. */
  readonly publishers = new Map<string, ReturnType<typeof startCrackle>>();
  readonly #options: PlantOptions;
  readonly #flags: string[];
  readonly #groups: GroupOffsets;
  #isClosed = false;

  constructor(options: PlantOptions) {
    this.#options = options;
    process.once('exit', () => this.#kill());
    this.#groups = new GroupOffsets(options.cluster);
    this.#flags = kafkaFlags(options.cluster.connection);
  }

  addWorker(wire?: Wire): Worker {
    const { models, folder, transactions } = this.#options;
    const env = { CHAOS_ARMED: JSON.stringify(wire ?? null), CHAOS_NO_TRANSACTIONS: transactions ? '' : '1' };
    const worker = new Worker(
      [...this.#flags, '--metrics', '0', ...models],
      join(folder, 'workers.log'),
      env,
    );
    this.workers.push(worker);
    worker.exited.then(() => this.workers.splice(this.workers.indexOf(worker), 1));
    return worker;
  }

  /** Resolves when there are this many workers, and each has taken up every stage. */
  async staff(count = 3): Promise<void> {
    while (this.workers.length < count) this.addWorker();
    const { stages } = this.#options.topology;
    const isUp = (): boolean =>
      this.workers.every(({ runningSinceMs }) => runningSinceMs.size === stages.length);
    if (!(await until(isUp, PATIENCE_MS))) throw new Error('A worker did not start.');
    if (this.workers.length < count) throw new Error('A worker ended by itself.');
  }

  /** Paces each recording so that it ends about when the faults do. */
  async publish(remainingS: () => number): Promise<void> {
    await Promise.all(
      this.#options.recordings.map(async ({ path, durationS }) => {
        while (!this.#isClosed) {
          const publisher = startCrackle(
            'publish',
            path,
            '--pace',
            durationS / Math.max(1, remainingS()),
            ...this.#flags,
          );
          this.publishers.set(path, publisher);
          const code = await publisher.exited;
          this.publishers.delete(path);
          if (code === 0) return;
        }
      }),
    );
  }

  /** Seconds from now, as a worker is lost, until the others share its work, and have committed on every partition where some waits. */
  async recoveryFrom(lost: Worker): Promise<number> {
    const diedMs = Date.now();
    await sleep(1000);
    // One that dies as it starts may not have joined every group.
    const stages = [...lost.runningSinceMs.keys()];
    const isShared = (): boolean =>
      stages.every((name) =>
        this.workers.some(({ runningSinceMs }) => (runningSinceMs.get(name) ?? 0) > diedMs),
      );
    const [ends, stood] = [await this.#ends(), await this.#committed()];
    await this.#reach(
      new Map([...ends].map(([key, end]) => [key, Math.min(end, (stood.get(key) ?? 0) + 1)])),
    );
    if (!(await until(isShared, PATIENCE_MS))) throw new Error('The group did not rebalance.');
    return (Date.now() - diedMs) / 1000;
  }

  /** Waits until every stage has committed what its topics hold now, and tells whether any had to. */
  async catchUp(): Promise<boolean> {
    return this.#reach(await this.#ends());
  }

  async #reach(goals: Map<string, number>): Promise<boolean> {
    let rounds = 0;
    const isDone = await until(async () => {
      // Asking is work for the brokers too.
      if (rounds++ > 0) await sleep(300);
      for (const [key, offset] of await this.#committed())
        if (offset >= (goals.get(key) ?? 0)) goals.delete(key);
      return goals.size === 0;
    }, PATIENCE_MS);
    if (!isDone) throw new Error(`Stuck: ${[...goals.keys()].join(', ')}.`);
    return rounds > 1;
  }

  /** Where each stage's partitions end, unless they are empty. */
  async #ends(): Promise<Map<string, number>> {
    const { cluster, topology } = this.#options;
    const ends = new Map<string, number>();
    for (const { name, flows } of topology.stages) {
      const places = flows.flatMap(({ topic }) => partitionsOf(cluster.named(topic), DEFAULT_PARTITIONS));
      for (const range of await cluster.ranges(places, 'written')) {
        if (range.end > 0) ends.set(keyOf(cluster.named(name), range), range.end);
      }
    }
    return ends;
  }

  async #committed(): Promise<Map<string, number>> {
    const offsets = await this.#groups.read((await this.#options.cluster.describe()).partitions);
    return new Map(offsets.map((place) => [keyOf(place.group, place), place.offset]));
  }

  close(): Promise<unknown> {
    this.#kill();
    return this.#groups.close();
  }

  #kill(): void {
    this.#isClosed = true;
    for (const process of [...this.workers, ...this.publishers.values()]) process.signal('SIGKILL');
  }
}

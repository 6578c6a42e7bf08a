import type { ModelCatalog } from '../../models/catalog.ts';
import type { BatchCounts } from '../batch-counts.ts';
import type { Metrics } from '../metrics.ts';
import type { Flow, Stage } from '../topology.ts';
import { Batch } from './batch.ts';
import { readChangelog } from './changelog.ts';
import type { Rd } from './client.ts';
import { type Cluster, placeOf } from './cluster.ts';
import { fusedFlows, workOff } from './fused-backlog.ts';
import type { Layout } from './layout.ts';
import type { Membership } from './membership.ts';
import { PartitionTask } from './partition-task.ts';
import type { Quarantine } from './quarantine.ts';
import { STAGE_THAT_WAITS, StageThrottle } from './stage-throttle.ts';
import type { TransactionTimeout } from './transaction-timeout.ts';
import type { Transactions } from './transactions.ts';

/** The least time between two commits, unless a batch is full. Each topic on a record's way can add this. */
const COMMIT_INTERVAL_MS = 50;
/** A commit costs the broker requests for each partition written, so a stage with no results or a backlog makes few. */
const UNHURRIED_COMMIT_INTERVAL_MS = 500;
const BEHIND_OFFSETS = 50;
const SWEEP_INTERVAL_MS = 500;
const IDLE_WAIT_MS = 200;

export interface StageSetting {
  readonly cluster: Cluster;
  readonly stage: Stage;
  readonly models: ModelCatalog;
  readonly metrics: Metrics;
  readonly quarantine: Quarantine;
  readonly timeout: TransactionTimeout;
  readonly signal: AbortSignal;
  /** Refuses topics that have changed since the start. A new partition shows as a rebalance. */
  checkTopics(): Promise<unknown>;
  /** Gives the layout. If that no longer has the stage's operators in it, the signal has aborted. */
  checkLayout(): Promise<Layout>;
  onAssigned(partitions: readonly number[]): void;
  onCommitted(counts: BatchCounts): void;
}

/** One life of a stage: it reads, computes and commits until it is stopped or anything fails. */
export class StageSession {
  readonly #setting: StageSetting;
  readonly #member: Membership;
  readonly #transactions: Transactions;
  #tasks: readonly PartitionTask[] = [];
  #batch = new Batch();
  /** The next batch is computed while this one is on its way. */
  #sent?: Batch;
  #committing = Promise.resolve();
  #isCommitting = false;
  #lastCommitMs = Number.NEGATIVE_INFINITY;
  #intervalMs = COMMIT_INTERVAL_MS;
  #nextSweepMs = 0;
  #throttle?: StageThrottle;

  constructor(setting: StageSetting, member: Membership, transactions: Transactions) {
    this.#setting = setting;
    this.#member = member;
    this.#transactions = transactions;
  }

  async run(): Promise<void> {
    try {
      while (!this.#setting.signal.aborted) await this.#step();
      if (!this.#member.rebalance) this.#sweep(false);
      await this.#commitAll();
    } finally {
      this.#setting.metrics.released(this.#setting.stage.name);
      // The clients are closed next, and a commit must not be using them then.
      await this.#committing.catch(() => {});
    }
  }

  async #step(): Promise<void> {
    const member = this.#member;
    await this.#throttle?.nextTurn();
    const waitsToCommit = this.#hasMoved && !this.#isCommitting;
    const messages = await member.fetcher.poll(waitsToCommit ? this.#msToCommit() : IDLE_WAIT_MS);
    member.checkStanding();
    if (member.rebalance?.type === 'assign') return this.#takeOver(member.rebalance.partitions);
    if (member.rebalance) return this.#handOver();

    await this.#process(messages);
    if (this.#isCommitting && !this.#batch.isFull) return;
    await this.#committing;
    if (this.#batch.isFull || this.#msToCommit() === 0) this.#startCommit();
  }

  #msToCommit(): number {
    const sinceMs = performance.now() - this.#lastCommitMs;
    if (sinceMs < this.#intervalMs) return this.#intervalMs - sinceMs;
    const canWait =
      this.#batch.messages.length === 0 || this.#tasks.some((task) => this.#lagOf(task).lag > BEHIND_OFFSETS);
    return canWait ? Math.max(0, UNHURRIED_COMMIT_INTERVAL_MS - sinceMs) : 0;
  }

  async #takeOver(partitions: Rd.TopicPartition[]): Promise<void> {
    const { cluster, stage, metrics, signal } = this.#setting;
    await this.#setting.checkTopics();
    // Only now that the group shows this member, so that no operator can be moved from under it.
    const layout = await this.#setting.checkLayout();
    if (signal.aborted) return;
    const shareOf = (flow: Flow): number[] =>
      partitions.filter(({ topic }) => topic === cluster.named(flow.topic)).map(({ partition }) => partition);
    for (const flow of stage.flows) {
      for (const fused of await fusedFlows(cluster, flow)) {
        for (const task of await this.#resume([fused], () => shareOf(flow), layout))
          await workOff(cluster, task, (batch) => this.#commit(batch, [task]));
      }
    }
    const tasks = await this.#resume(stage.flows, shareOf, layout);
    this.#tasks = tasks;
    this.#member.accept(
      tasks.map(({ topic, partition, position }) => ({ topic, partition, offset: position })),
    );

    metrics.assigned(stage.name, () =>
      tasks.map((task) => ({ ...this.#lagOf(task), topic: task.task.flow.topic })),
    );
    if (stage.name === STAGE_THAT_WAITS) {
      this.#throttle = new StageThrottle(
        () => !signal.aborted && metrics.largestLagBeside(stage.name) > BEHIND_OFFSETS,
      );
    }
    this.#setting.onAssigned([...new Set(tasks.map(({ partition }) => partition))]);
  }

  async #resume(
    flows: readonly Flow[],
    shareOf: (flow: Flow) => number[],
    layout: Layout,
  ): Promise<PartitionTask[]> {
    const { cluster, stage } = this.#setting;
    const setting = { ...this.#setting, stageName: stage.name };
    const tasks = flows.flatMap((flow) =>
      shareOf(flow).map((partition) => new PartitionTask(flow, partition, setting)),
    );
    // Offsets first: once they are settled, the last owner can commit no more, and its state is all in the log.
    const offsets = await this.#member.committedOffsets(
      tasks.map(({ topic, partition }) => ({ topic, partition })),
    );
    const changelog = await readChangelog(
      cluster,
      stage.name,
      tasks.map(({ partition }) => partition),
    );
    for (const task of tasks) task.resume(layout, changelog.get(task.partition), offsets.get(placeOf(task)));
    return tasks;
  }

  async #handOver(): Promise<void> {
    await this.#commitAll();
    this.#tasks = [];
    this.#throttle = undefined;
    this.#setting.metrics.released(this.#setting.stage.name);
    this.#member.release();
  }

  async #process(messages: readonly Rd.Message[]): Promise<void> {
    const { consumer } = this.#member.fetcher;
    for (const task of this.#tasks) {
      const own = messages.filter(
        ({ topic, partition }) => partition === task.partition && topic === task.topic,
      );
      if (own.length === 0) continue;
      await task.process(
        own,
        consumer.getWatermarkOffsets(task.topic, task.partition).lowOffset,
        this.#batch,
      );
    }
    if (performance.now() >= this.#nextSweepMs) this.#sweep(messages.length === 0);
  }

  /** Moves the tasks past offsets that bring no message. */
  #sweep(isIdle: boolean): void {
    const { consumer } = this.#member.fetcher;
    this.#nextSweepMs = performance.now() + SWEEP_INTERVAL_MS;
    const positions = consumer.position(this.#tasks.map(({ topic, partition }) => ({ topic, partition })));
    for (const [at, task] of this.#tasks.entries()) {
      const { lowOffset, highOffset } = consumer.getWatermarkOffsets(task.topic, task.partition);
      // The consumer has passed transaction markers, which would otherwise count as lag.
      if (lowOffset <= task.position) task.position = Math.max(task.position, positions[at].offset ?? 0);
      // In a partition that retention has emptied, no message will come to show the loss.
      else if (lowOffset === highOffset && isIdle) task.expireBefore(lowOffset, this.#batch);
    }
  }

  get #hasMoved(): boolean {
    return this.#tasks.some(({ hasMoved }) => hasMoved);
  }

  #startCommit(): void {
    if (!this.#hasMoved) return;
    const batch = this.#batch;
    [this.#batch, this.#sent] = [new Batch(this.#sent), batch];
    this.#isCommitting = true;
    this.#committing = this.#commit(batch, this.#tasks).finally(() => {
      this.#isCommitting = false;
      this.#member.fetcher.wake();
    });
    // The next step throws a failure, before anything more is committed.
    this.#committing.catch(() => {});
  }

  async #commit(batch: Batch, tasks: readonly PartitionTask[]): Promise<void> {
    const offsets = tasks.filter(({ hasMoved }) => hasMoved).map((task) => task.save(batch));
    const startMs = performance.now();
    this.#lastCommitMs = startMs;
    await this.#transactions.commit(batch.messages, offsets, this.#member);
    const tookMs = performance.now() - startMs;
    // Slow commits are a sign of busy brokers, which back-to-back commits would keep busy.
    this.#intervalMs = Math.max(COMMIT_INTERVAL_MS, tookMs + Math.min(tookMs, UNHURRIED_COMMIT_INTERVAL_MS));
    this.#setting.metrics.committed(this.#setting.stage.name, batch.counts, tookMs / 1000);
    for (const offset of offsets) this.#setting.quarantine.clearBefore(offset);
    this.#setting.onCommitted(batch.counts);
    this.#setting.timeout.committed(tookMs);
    await this.#transactions.setTimeoutMs(this.#setting.timeout.ms);
  }

  async #commitAll(): Promise<void> {
    await this.#committing;
    this.#startCommit();
    await this.#committing;
  }

  #lagOf({ topic, partition, position }: PartitionTask): { partition: number; lag: number } {
    const { highOffset } = this.#member.fetcher.consumer.getWatermarkOffsets(topic, partition);
    return { partition, lag: Math.max(0, highOffset - position) };
  }
}

/** Keeps the gateway's history up with the topics. It has a reader of its own, so that no alarm ever waits for a disk. */
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { CrackleError, messageOf } from '../../errors.ts';
import { type Reporter, silent } from '../../reporter.ts';
import { isClientError } from '../../runtime/kafka/client.ts';
import { type Cluster, type OffsetRange, placeOf } from '../../runtime/kafka/cluster.ts';
import { userFolder } from '../../runtime/user-folder.ts';
import { isDamage, setAside } from '../../views/history/damaged.ts';
import {
  History,
  HistoryInUse,
  type HistoryOptions,
  type HistorySource,
} from '../../views/history/history.ts';
import { KafkaLog, nextOffset } from '../../views/log/kafka-log.ts';
import type { Pipeline } from '../health.ts';

const RETRY_MS = 5000;
/** A pass over what was missed that takes no longer than this has reached the present. */
const CAUGHT_UP_MS = 2000;
/** A query waits this long for a history that is catching up. */
const PATIENCE_MS = 2000;

/** Topics that were made anew, or those of another cluster, get a history of their own. */
export async function defaultHistoryFolder(cluster: Cluster): Promise<string> {
  const topicId = await cluster.topicId(cluster.named('events'));
  return join(userFolder('data'), 'history', `${cluster.connection.namespace}-${topicId.slice(0, 8)}`);
}

export class HistoryFollower implements HistorySource {
  readonly folder: string;
  readonly #cluster: Cluster;
  readonly #log: KafkaLog;
  readonly #options: HistoryOptions;
  readonly #reporter: Reporter;
  #history?: History;
  #fault?: string;
  #loss: Pipeline['loss'];
  #caughtUp = Promise.withResolvers<true>();

  /** Only a folder that is another's keeps the gateway from starting. With any other fault it serves alarms. */
  static async open(
    cluster: Cluster,
    { folder, ...options }: HistoryOptions & { folder?: string },
    reporter: Reporter,
  ): Promise<HistoryFollower> {
    const follower = new HistoryFollower(
      cluster,
      folder ?? (await defaultHistoryFolder(cluster)),
      options,
      reporter,
    );
    await follower.#open().catch((error: unknown) => {
      if (error instanceof HistoryInUse) throw error;
      follower.#note(error);
    });
    return follower;
  }

  private constructor(cluster: Cluster, folder: string, options: HistoryOptions, reporter: Reporter) {
    this.folder = folder;
    this.#cluster = cluster;
    this.#log = new KafkaLog(cluster, { ...silent, warn: reporter.warn });
    this.#options = options;
    this.#reporter = reporter;
  }

  /** For the health alarms. A fault is news for as long as it lasts. */
  get loss(): Pipeline['loss'] {
    return this.#fault ? { atMs: Date.now(), message: this.#fault } : this.#loss;
  }

  async ready(): Promise<{ history: History; isWhole: boolean }> {
    const isWhole = await Promise.race([this.#caughtUp.promise, sleep(PATIENCE_MS, false, { ref: false })]);
    if (!this.#history) throw new CrackleError('output', this.#fault ?? 'The history is closed.');
    return { history: this.#history, isWhole };
  }

  /** Runs until the signal aborts, and then closes the history. */
  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      try {
        await this.#follow(this.#history ?? (await this.#open()), signal);
      } catch (error) {
        // A lost broker has an alarm of its own.
        if (!signal.aborted && !isClientError(error)) {
          this.#note(error);
          await this.close();
        }
        await sleep(RETRY_MS, undefined, { signal }).catch(() => {});
      }
    }
    await this.close();
  }

  async close(): Promise<void> {
    const history = this.#history;
    this.#history = undefined;
    this.#caughtUp = Promise.withResolvers();
    await history?.close().catch((error: unknown) => this.#note(error));
  }

  async #open(): Promise<History> {
    const { namespace } = this.#cluster.connection;
    const topicId = await this.#cluster.topicId(this.#cluster.named('events'));
    const history = await History.open(this.folder, this.#options).catch((error: unknown) => {
      if (!isDamage(error)) throw error;
      const message = `The history was damaged, and is rebuilt from the topics. The old one is in ${setAside(this.folder)}.`;
      this.#lose(message);
      return History.open(this.folder, this.#options);
    });
    const { position } = history;
    if (position && position.namespace !== namespace) {
      await history.close();
      throw new HistoryInUse(
        `${this.folder} has the history of ${position.namespace}. Choose another --data.`,
      );
    }
    if (position?.topicId !== topicId) history.position = { namespace, topicId, offsets: new Map() };
    if (position && position.topicId !== topicId)
      this.#reporter.warn('the topics are new. The history keeps what it has, and adds all that they hold.');
    this.#history = history;
    return history;
  }

  async #follow(history: History, signal: AbortSignal): Promise<void> {
    let ranges: OffsetRange[];
    let startMs: number;
    do {
      startMs = performance.now();
      ranges = await this.#unread(history);
      for await (const batch of this.#log.readRanges(ranges)) {
        await history.apply(batch);
        if (signal.aborted) return;
      }
      for (const range of ranges) history.position?.offsets.set(placeOf(range), range.end);
      await history.commit();
      this.#fault = undefined;
    } while (performance.now() - startMs > CAUGHT_UP_MS && ranges.some(({ start, end }) => start < end));
    this.#caughtUp.resolve(true);

    const onward = ranges.map((range) => ({ ...range, start: range.end }));
    for await (const batch of this.#log.follow(onward, AbortSignal.any([signal, history.failure])))
      await history.apply(batch);
    history.failure.throwIfAborted();
  }

  async #unread({ topics, position }: History): Promise<OffsetRange[]> {
    const offsets = position?.offsets ?? new Map();
    const ranges = await this.#log.ranges(topics);
    const cut = ranges.find((range) => (offsets.get(placeOf(range)) ?? range.start) < range.start);
    if (cut) this.#lose(`Retention removed records from ${placeOf(cut)} before the history had them.`);
    return ranges.map((range) => ({ ...range, start: nextOffset(range, offsets) }));
  }

  #lose(message: string): void {
    this.#reporter.warn(message);
    this.#loss = { atMs: Date.now(), message };
  }

  #note(error: unknown): void {
    const fault = `The history in ${this.folder} is not being written: ${messageOf(error)}`;
    if (!this.#fault) this.#reporter.warn(`${fault} Trying again.`);
    this.#fault = fault;
  }
}

import { call, clientError, clientSettings, connected, isError, type Rd, rdkafka } from './client.ts';
import { type Cluster, placeOf } from './cluster.ts';
import { FragmentJoiner } from './fragment-joiner.ts';
import { ReadFaults } from './read-faults.ts';

/** So few bytes stay in the cache, die young, and soon give the process's other stages their turn. */
const POLL_BYTES = 2 * 1024 * 1024;
const POLL_MESSAGES = 500;
const READ_BEFORE_MS = 60_000;

const SETTINGS = {
  'isolation.level': 'read_committed',
  'enable.auto.commit': false,
  'enable.auto.offset.store': false,
  'auto.offset.reset': 'earliest',
  // These three bound what a backlog can put in memory.
  'queued.max.messages.kbytes': 16 * 1024,
  // A fetch has room for many partitions' shares, or the first in it would starve the last.
  'max.partition.fetch.bytes': 1024 * 1024,
  'fetch.max.bytes': 32 * 1024 * 1024,
  'receive.message.max.bytes': 100_000_000,
  'fetch.queue.backoff.ms': 5,
  'fetch.error.backoff.ms': 100,
  'fetch.wait.max.ms': 100,
};

/** A consumer of committed messages that waits for them on the event loop, and not in a pool thread. */
export class Fetcher {
  readonly consumer: Rd.KafkaConsumer;
  readonly #cluster: Cluster;
  readonly #bell: Bell;
  readonly #faults: ReadFaults;
  readonly #joiner = new FragmentJoiner((message, start) => this.#readBefore(message, start));
  #messagesPerPoll = 8;

  static async open(cluster: Cluster, settings: Rd.ConsumerGlobalConfig): Promise<Fetcher> {
    const bell = new Bell();
    const all = {
      ...clientSettings(cluster.connection),
      ...SETTINGS,
      ...settings,
      queue_non_empty_cb: bell.ring,
    };
    const consumer = await connected(
      cluster.patience,
      () => new (rdkafka().KafkaConsumer)(all as Rd.ConsumerGlobalConfig),
    );
    consumer.setDefaultConsumeTimeout(0);
    return new Fetcher(cluster, consumer, bell);
  }

  private constructor(cluster: Cluster, consumer: Rd.KafkaConsumer, bell: Bell) {
    this.#cluster = cluster;
    this.consumer = consumer;
    this.#bell = bell;
    this.#faults = new ReadFaults(consumer);
  }

  /** The messages that have arrived. If there are none, it waits for some or for `wake`, and gives none. */
  async poll(waitMs: number): Promise<Rd.Message[]> {
    return this.#joiner.join(await this.#fetch(waitMs));
  }

  async #fetch(waitMs: number): Promise<Rd.Message[]> {
    this.#faults.check();
    const messages = await call<Rd.Message[]>((done) =>
      this.consumer.consume(this.#messagesPerPoll, done),
    ).catch((error: unknown) => {
      // A broker may not know of a new topic yet, and the client asks it again.
      if (isError(error, 'ERR_UNKNOWN_TOPIC_OR_PART') || this.#faults.takes(error)) return [];
      throw error;
    });
    if (messages.length === 0) await this.#bell.wait(waitMs);
    else this.#fitPollTo(messages);
    await this.#cluster.registry?.unframe(messages);
    return messages;
  }

  async *#readBefore({ topic, partition, offset }: Rd.Message, start: number): AsyncGenerator<Rd.Message> {
    const settings = { 'group.id': this.#cluster.named('reader'), 'enable.partition.eof': true };
    const other = await Fetcher.open(this.#cluster, settings);
    try {
      let isRead = false;
      other.consumer.on('partition.eof', () => {
        isRead = true;
      });
      other.consumer.assign([{ topic, partition, offset: start }]);
      const deadlineMs = performance.now() + READ_BEFORE_MS;
      while (!isRead) {
        this.#cluster.patience.signal?.throwIfAborted();
        if (performance.now() > deadlineMs) {
          throw clientError(
            'ERR__TIMED_OUT',
            `${placeOf({ topic, partition })} did not give a record's fragments`,
          );
        }
        for (const message of await other.#fetch(20)) {
          if (message.offset >= offset) return;
          yield message;
        }
      }
    } finally {
      await other.close();
    }
  }

  #fitPollTo(messages: readonly Rd.Message[]): void {
    const meanBytes = messages.reduce((sum, { size }) => sum + size, 0) / messages.length;
    // A few small markers say little of the chunks behind them, so it grows by steps.
    this.#messagesPerPoll = Math.min(
      Math.ceil(POLL_BYTES / meanBytes),
      2 * messages.length + 8,
      POLL_MESSAGES,
    );
  }

  wake(): void {
    this.#bell.ring();
  }

  close(): Promise<unknown> {
    return call((done) => this.consumer.disconnect(done));
  }
}

/** Wakes one waiter. A ring that nobody waits for is kept for the next. */
export class Bell {
  #rung = false;
  #wake?: () => void;

  readonly ring = (): void => {
    this.#rung = true;
    this.#wake?.();
  };

  async wait(limitMs: number): Promise<void> {
    if (!this.#rung) {
      const { promise, resolve } = Promise.withResolvers<void>();
      this.#wake = resolve;
      const timer = setTimeout(resolve, limitMs);
      await promise;
      clearTimeout(timer);
    }
    this.#rung = false;
  }
}

/**
 * Of a namespace's gateways, one holds the lease. All write under one transactional id, and renew the lease in every
 * transaction, so the brokers refuse whatever a replaced gateway still sends.
 */
import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Reporter } from '../../reporter.ts';
import { encodeRecord } from '../../runtime/codec.ts';
import type { Outgoing } from '../../runtime/kafka/batch.ts';
import { jsonEntry, readJsonEntry } from '../../runtime/kafka/changelog.ts';
import { isClientError } from '../../runtime/kafka/client.ts';
import type { Cluster } from '../../runtime/kafka/cluster.ts';
import { Fetcher } from '../../runtime/kafka/fetcher.ts';
import { isForbidden } from '../../runtime/kafka/forbidden.ts';
import { lastMessage } from '../../runtime/kafka/read-topic.ts';
import type { TopicPlan } from '../../runtime/kafka/topics.ts';
import { Transactions } from '../../runtime/kafka/transactions.ts';

export const LEASE_TOPIC: TopicPlan = { name: 'gateway.lease', keeps: 'latest' };
const VERSION = 1;
const RENEW_MS = 1000;
/** A holder that has not renewed for this long, while Kafka was there, is gone. */
const SILENCE_MS = 8000;
/** A look at the lease that takes longer may have met an outage, which the holder needs time to get over. */
const HITCH_MS = 2500;
const POLL_MS = 250;
/** Readers of `alarms` wait this long for a gateway that dies while it writes one. */
const TRANSACTION_MS = 5000;

export interface Holder {
  /** Tells data folders apart. One process at a time can have a folder open. */
  readonly folder: string;
  readonly host: string;
  readonly process: string;
  /** Counts this process's transactions. */
  readonly renewal: number;
  readonly isReleased: boolean;
}

export class Lease {
  readonly #cluster: Cluster;
  readonly #reporter: Reporter;
  readonly #lost = new AbortController();
  readonly #released = new AbortController();
  #renewing?: Promise<void>;
  #own: Holder;
  #transactions?: Transactions;
  #queue: Promise<unknown> = Promise.resolve();

  /** Takes the lease if it is free or its holder is gone. Otherwise gives the holder. */
  static async take(
    cluster: Cluster,
    folder: string,
    reporter: Reporter,
    isGone: (holder: Holder) => boolean,
  ): Promise<Lease | Holder> {
    const lease = new Lease(cluster, folder, reporter);
    const rival = await lease.#commit([], (holder) => holder.isReleased || isGone(holder));
    if (rival) return rival;
    lease.#renewing = lease.#renew();
    return lease;
  }

  private constructor(cluster: Cluster, folder: string, reporter: Reporter) {
    this.#cluster = cluster;
    this.#reporter = reporter;
    this.#own = { folder, host: hostname(), process: randomUUID(), renewal: 0, isReleased: false };
  }

  /** Aborts when another gateway is found to have taken over. */
  get lost(): AbortSignal {
    return this.#lost.signal;
  }

  /** Writes the messages once, however long Kafka is away, or not at all if the lease is lost. */
  write(messages: readonly Outgoing[]): Promise<void> {
    const writing = this.#queue.then(async () => {
      if (this.lost.aborted || (await this.#commit(messages, () => false))) this.#lost.abort();
    });
    this.#queue = writing.catch(() => {});
    return writing;
  }

  /** Lets another gateway take over at once. */
  async release(): Promise<void> {
    this.#released.abort();
    await this.#renewing;
    // If this fails, the lease runs out by itself.
    await this.write([]).catch(() => {});
    await this.#close();
  }

  async #renew(): Promise<void> {
    const signal = AbortSignal.any([this.#released.signal, this.lost]);
    while (!signal.aborted) {
      // Whoever has something to write meets the same failure, and reports it.
      await sleep(RENEW_MS, undefined, { signal })
        .then(() => this.write([]))
        .catch(() => {});
    }
  }

  /** Gives the gateway that is in the way, if any. */
  async #commit(
    messages: readonly Outgoing[],
    isFree: (holder: Holder) => boolean,
  ): Promise<Holder | undefined> {
    const cluster = this.#cluster;
    const { signal } = cluster.patience;
    const own = { ...this.#own, renewal: this.#own.renewal + 1, isReleased: this.#released.signal.aborted };
    this.#own = own;
    const renewal = { ...placeOfLease(cluster), key: 'lease', value: encodeRecord(jsonEntry(own, VERSION)) };
    const isRival = (holder?: Holder): boolean =>
      !!holder && holder.process !== own.process && !isFree(holder);
    for (let failures = 0; ; failures++) {
      try {
        if (!this.#transactions) {
          // Opening shuts the holder out, so a look comes first. Only the second look is final.
          const seen = await readHolder(cluster, 'committed');
          if (isRival(seen)) return seen;
          const id = cluster.named(LEASE_TOPIC.name);
          this.#transactions = await Transactions.open(
            cluster,
            id,
            TRANSACTION_MS,
            new AbortController().signal,
          );
          const holder = await readHolder(cluster, 'written');
          if (isRival(holder)) return this.#close().then(() => holder);
          // The last attempt went through, though its answer did not come.
          if (holder?.process === own.process && holder.renewal === own.renewal) return undefined;
        }
        await this.#transactions.commit([...messages, renewal]);
        return undefined;
      } catch (error) {
        await this.#close();
        if (!isClientError(error) || isForbidden(error) || signal?.aborted) throw error;
        // One failure may only mean that another gateway has taken over, which the next look shows.
        if (failures === 1) this.#reporter.warn(`Kafka: ${error.message}. Trying again.`);
        if (failures > 0) await sleep(RENEW_MS * Math.random(), undefined, { signal });
      }
    }
  }

  async #close(): Promise<void> {
    const transactions = this.#transactions;
    this.#transactions = undefined;
    await transactions?.close();
  }
}

/** Waits until the lease is released or its holder falls silent, and gives it as it was last. No clocks are compared. */
export async function untilHolderIsGone(cluster: Cluster, signal: AbortSignal): Promise<Holder | undefined> {
  for (;;) {
    try {
      return await watchHolder(cluster, signal);
    } catch (error) {
      // While Kafka is away, silence says nothing.
      if (!isClientError(error)) throw error;
      await sleep(RENEW_MS, undefined, { signal });
    }
  }
}

async function watchHolder(cluster: Cluster, signal: AbortSignal): Promise<Holder | undefined> {
  const place = placeOfLease(cluster);
  const [{ end }] = await cluster.ranges([place], 'committed');
  let holder = await readHolder(cluster, 'committed');
  const fetcher = await Fetcher.open(cluster, { 'group.id': cluster.named('reader') });
  try {
    fetcher.consumer.assign([{ ...place, offset: end }]);
    for (
      let heardAtMs = performance.now();
      holder && !holder.isReleased && performance.now() - heardAtMs < SILENCE_MS;
    ) {
      signal.throwIfAborted();
      const lookMs = performance.now();
      // Shows that Kafka answers, which a poll that brings nothing does not.
      await cluster.ranges([place], 'committed');
      const last = (await fetcher.poll(POLL_MS)).at(-1);
      if (last) holder = readJsonEntry(last, VERSION);
      if (last || performance.now() - lookMs > HITCH_MS) heardAtMs = performance.now();
    }
    return holder;
  } finally {
    await fetcher.close();
  }
}

async function readHolder(cluster: Cluster, upTo: 'written' | 'committed'): Promise<Holder | undefined> {
  const last = await lastMessage(cluster, placeOfLease(cluster), upTo);
  return last && readJsonEntry(last, VERSION);
}

function placeOfLease(cluster: Cluster): { topic: string; partition: number } {
  return { topic: cluster.named(LEASE_TOPIC.name), partition: 0 };
}

import type { Outgoing } from './batch.ts';
import {
  call,
  clientSettings,
  closeProducer,
  connected,
  isError,
  type Patience,
  patiently,
  type Rd,
  rdkafka,
} from './client.ts';
import { type Cluster, placeOf } from './cluster.ts';
import { FirstWrites } from './first-writes.ts';
import type { Membership } from './membership.ts';
import { fitsEveryTopic, MessageLimit } from './message-limit.ts';

/** With one more chunk, this still fits the client's requests of 1 MB. */
const ROUND_BYTES = 700_000;

type OnReport = (error: unknown) => void;
type Connect = (timeoutMs: number) => Promise<Rd.Producer>;

/** A stage's transactional producer. After any failure it is closed, never reused. */
export class Transactions {
  readonly #cluster: Cluster;
  readonly #connect: Connect;
  readonly #limit = new MessageLimit();
  /** Its limit is the transactions' timeout. */
  #patience: Patience;
  #producer: Rd.Producer;
  #firstWrites = new FirstWrites();

  /** Aborts whatever an earlier producer with this id left open. */
  static async open(
    cluster: Cluster,
    id: string,
    timeoutMs: number,
    giveUp: AbortSignal,
  ): Promise<Transactions> {
    const settings: Rd.ProducerGlobalConfig = {
      ...clientSettings(cluster.connection),
      'transactional.id': id,
      // A batch is bounded before it gets here, and the commit sends it at once.
      'queue.buffering.max.messages': 0,
      'linger.ms': 2,
      // Without reports, the client looks only every 10 ms whether all is delivered.
      dr_cb: true,
      // When the group's coordinator has left the cluster, the client holds offsets back past any timeout, and looks
      // for the new one only when a connection opens or closes. This makes one close.
      'connections.max.idle.ms': 2500,
    };
    const connect: Connect = (ms) => openProducer(cluster, { ...settings, 'transaction.timeout.ms': ms });
    return new Transactions(cluster, await connect(timeoutMs), connect, {
      limitMs: timeoutMs,
      signal: giveUp,
    });
  }

  private constructor(cluster: Cluster, producer: Rd.Producer, connect: Connect, patience: Patience) {
    this.#cluster = cluster;
    this.#producer = producer;
    this.#connect = connect;
    this.#patience = patience;
  }

  /** A source has consumed nothing. If the brokers refuse a large message, all is sent again with that in fragments. */
  async commit(
    messages: readonly Outgoing[],
    offsets: Rd.TopicPartitionOffset[] = [],
    member?: Membership,
  ): Promise<void> {
    const fitted = messages.flatMap((message) => this.#limit.fit(message));
    try {
      await this.#commit(fitted, offsets, member);
    } catch (error) {
      const largest = fitted.reduce((most, { value }) => Math.max(most, value?.length ?? 0), 0);
      if (!isError(error, 'ERR_MSG_SIZE_TOO_LARGE') || !this.#limit.lowerBelow(largest)) throw error;
      // A refused message leaves a hole in a producer's sequence numbers, so it can write no more.
      // Aborting fails if another has taken the id over, whom a new producer would shut out.
      await patiently(this.#patience, (timeout) =>
        call((done) => this.#producer.abortTransaction(timeout, done)),
      );
      await this.#replaceProducer();
      await this.commit(messages, offsets, member);
    }
  }

  /** Between commits, and for an id that no one else uses. Brokers learn a timeout only from a new producer. */
  async setTimeoutMs(limitMs: number): Promise<void> {
    if (limitMs === this.#patience.limitMs) return;
    this.#patience = { ...this.#patience, limitMs };
    await this.#replaceProducer();
  }

  async #replaceProducer(): Promise<void> {
    const old = this.#producer;
    this.#producer = await this.#connect(this.#patience.limitMs);
    this.#firstWrites = new FirstWrites();
    await closeProducer(old);
  }

  /** The one place where work becomes visible: all of it, or none. */
  async #commit(
    messages: readonly Outgoing[],
    offsets: Rd.TopicPartitionOffset[],
    member?: Membership,
  ): Promise<void> {
    const producer = this.#producer;

    // 1. Begin only now that the computing is done, so that the transaction is short.
    await call((done) => producer.beginTransaction(done));

    // 2. Send the results, the dead letters and the changed state.
    await this.#send(messages);

    if (member) {
      // 3. Add the input offsets. They carry the group's generation, so the broker refuses a replaced worker.
      await patiently(this.#patience, (timeout) =>
        call((done) => producer.sendOffsetsToTransaction(offsets, member.fetcher.consumer, timeout, done)),
      );

      // 4. A consumer that was dropped from its group may have sent no generation, which the broker lets pass.
      member.checkStanding();
    }

    // 5. Commit. Whoever takes these partitions over waits for the outcome before restoring their state.
    await patiently(this.#patience, (timeout) => call((done) => producer.commitTransaction(timeout, done)));
  }

  close(): Promise<unknown> {
    return closeProducer(this.#producer);
  }

  /** In rounds of one request to each partition, as the client spins while more waits. A first write goes alone. */
  async #send(messages: readonly Outgoing[]): Promise<void> {
    const room = new Map<string, number>();
    const later: Outgoing[] = [];
    for (const message of messages) {
      const { value } = message;
      const place = placeOf(message);
      const bytes = room.get(place) ?? (this.#firstWrites.isFirst(message) ? 1 : ROUND_BYTES);
      room.set(place, bytes - (value?.length ?? 1));
      if (bytes <= 0) later.push(message);
      else if (fitsEveryTopic(value?.length ?? 0)) this.#produce(message);
      else await this.#sendLarge(message);
    }
    if (later.length === 0) return;
    await this.#flush();
    await this.#send(later);
  }

  /** Only its own report tells that a message was too large. The transaction fails with some other reason. */
  async #sendLarge(message: Outgoing): Promise<void> {
    const report = Promise.withResolvers();
    this.#produce(message, report.resolve);
    await this.#flush();
    const error = await report.promise;
    if (error) throw error;
  }

  #produce({ topic, partition, value, key }: Outgoing, onReport?: OnReport): void {
    this.#producer.produce(topic, partition, value && this.#cluster.framed(value), key, null, onReport);
  }

  #flush(): Promise<void> {
    return patiently(this.#patience, (timeout) => call((done) => this.#producer.flush(timeout, done)));
  }
}

async function openProducer(cluster: Cluster, settings: Rd.ProducerGlobalConfig): Promise<Rd.Producer> {
  const producer = await connected(cluster.patience, () => new (rdkafka().Producer)(settings));
  try {
    await patiently(cluster.patience, (timeout) => call((done) => producer.initTransactions(timeout, done)));
  } catch (error) {
    await closeProducer(producer);
    throw error;
  }
  return producer.on('delivery-report', (error, { opaque }) => (opaque as OnReport | undefined)?.(error));
}

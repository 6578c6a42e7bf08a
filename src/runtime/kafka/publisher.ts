import { randomUUID } from 'node:crypto';
import { CrackleError } from '../../errors.ts';
import type { AnyRecord } from '../../records/generated.ts';
import type { StreamRecord } from '../../records/stream.ts';
import { encodeBriefly } from '../codec.ts';
import { clientSettings, closeProducer, connected, isError, type Rd, rdkafka } from './client.ts';
import { type Cluster, placeOf } from './cluster.ts';
import { Bell } from './fetcher.ts';
import { FirstWrites } from './first-writes.ts';
import { fitsEveryTopic, MessageLimit } from './message-limit.ts';
import { partitionOf } from './partitioner.ts';

const IN_FLIGHT_BYTES = 16 * 1024 * 1024;
const IN_FLIGHT_MESSAGES = 20_000;
/** The client sends no more to a partition that has both of these on their way, and spins while more is waiting. */
const PARTITION_BYTES = 1_000_000;
const PARTITION_MESSAGES = 5;
/** Long enough to ride out a restart of the broker. */
const DELIVERY_MS = 120_000;

class InFlight {
  bytes = 0;
  messages = 0;

  count(bytes: number, sign: 1 | -1): void {
    this.bytes += sign * bytes;
    this.messages += sign;
  }
}

/** Writes records once each and in order, with a bounded amount on its way. It has one caller at a time. */
export class Publisher {
  readonly #cluster: Cluster;
  readonly #partitions: number;
  readonly #delivered = new Bell();
  readonly #limit = new MessageLimit();
  readonly #all = new InFlight();
  readonly #byPartition = new Map<string, InFlight>();
  #producer: Rd.Producer;
  #firstWrites = new FirstWrites();
  #failure?: CrackleError;

  static async open(cluster: Cluster, partitions: number): Promise<Publisher> {
    return new Publisher(cluster, await openProducer(cluster), partitions);
  }

  private constructor(cluster: Cluster, producer: Rd.Producer, partitions: number) {
    this.#cluster = cluster;
    this.#producer = this.#heard(producer);
    this.#partitions = partitions;
  }

  #heard(producer: Rd.Producer): Rd.Producer {
    producer.setPollInBackground(true);
    return producer.on('delivery-report', (cause, report) => {
      for (const flight of this.#flightsTo(report)) flight.count(report.size, -1);
      if (cause) {
        const message = `Kafka at ${this.#cluster.connection.brokers} did not take a record for ${placeOf(report)}`;
        this.#failure ??= new CrackleError('broker', `${message}: ${cause.message}.`, { cause });
      }
      this.#delivered.ring();
    });
  }

  /** Queues a record for its asset's partition, and gives its size in bytes. */
  send(topic: string, record: StreamRecord): Promise<number> {
    return this.write(topic, partitionOf(record.asset, this.#partitions), record.asset, record);
  }

  async write(topic: string, partition: number, key: string, record: AnyRecord): Promise<number> {
    const to = { topic: this.#cluster.named(topic), partition };
    await this.#untilRoomIn(to);
    // The client copies it at once.
    const value = encodeBriefly(record);
    if (fitsEveryTopic(value.length)) await this.#queue(to, key, value);
    else await this.#writeLarge(to, key, Buffer.from(value));
    return value.length;
  }

  /** It goes alone. If it is refused, that ends the producer, and a new one sends it in fragments. */
  async #writeLarge(to: Rd.TopicPartition, key: string, value: Buffer): Promise<void> {
    await this.flush();
    // A write that breaks off must not replace the fragments of an earlier one.
    const messages = this.#limit.fit({ key, value }, randomUUID());
    try {
      for (const message of messages) {
        await this.#queue(to, message.key, message.value);
        await this.flush();
      }
    } catch (error) {
      const isRefused = isError(this.#failure?.cause, 'ERR_MSG_SIZE_TOO_LARGE');
      if (!isRefused || !this.#limit.lowerBelow(messages[0].value.length)) throw error;
      const refused = this.#producer;
      this.#producer = this.#heard(await openProducer(this.#cluster));
      await closeProducer(refused);
      this.#firstWrites = new FirstWrites();
      this.#failure = undefined;
      await this.#writeLarge(to, key, value);
    }
  }

  #untilRoomIn(to: Rd.TopicPartition): Promise<void> {
    const [all, own] = this.#flightsTo(to);
    return this.#until(
      () =>
        all.bytes < IN_FLIGHT_BYTES &&
        all.messages < IN_FLIGHT_MESSAGES &&
        (own.bytes < PARTITION_BYTES || own.messages < PARTITION_MESSAGES),
    );
  }

  async #queue(to: Rd.TopicPartition, key: string, encoded: Buffer): Promise<void> {
    const value = this.#cluster.framed(encoded);
    this.#producer.produce(to.topic, to.partition, value, key);
    for (const flight of this.#flightsTo(to)) flight.count(value.length, 1);
    if (this.#firstWrites.isFirst(to)) await this.flush();
  }

  /** Resolves when the brokers have all that was sent. */
  flush(): Promise<void> {
    return this.#until(() => this.#all.messages === 0);
  }

  close(): Promise<unknown> {
    return closeProducer(this.#producer);
  }

  #flightsTo(to: Rd.TopicPartition): [all: InFlight, own: InFlight] {
    const place = placeOf(to);
    const own = this.#byPartition.get(place) ?? new InFlight();
    this.#byPartition.set(place, own);
    return [this.#all, own];
  }

  async #until(isMet: () => boolean): Promise<void> {
    while (!this.#failure && !isMet()) await this.#delivered.wait(1000);
    if (this.#failure) throw this.#failure;
  }
}

function openProducer(cluster: Cluster): Promise<Rd.Producer> {
  const settings: Rd.ProducerGlobalConfig & Rd.ProducerTopicConfig = {
    ...clientSettings(cluster.connection),
    'enable.idempotence': true,
    // Nothing is written after a message that failed, so the topic never has a hole.
    'enable.gapless.guarantee': true,
    'message.timeout.ms': DELIVERY_MS,
    'linger.ms': 5,
    dr_cb: true,
  };
  return connected(cluster.patience, () => new (rdkafka().Producer)(settings));
}

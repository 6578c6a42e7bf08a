import { CrackleError } from '../../errors.ts';
import type { AnyRecord } from '../../records/generated.ts';
import type { StreamRecord } from '../../records/stream.ts';
import { encodeBriefly } from '../codec.ts';
import { clientSettings, closeProducer, connected, type Rd, rdkafka } from './client.ts';
import { type Cluster, placeOf } from './cluster.ts';
import { Bell } from './fetcher.ts';
import { FirstWrites } from './first-writes.ts';
import { partitionOf } from './partitioner.ts';

const IN_FLIGHT_BYTES = 16 * 1024 * 1024;
const IN_FLIGHT_MESSAGES = 20_000;
/** Long enough to ride out a restart of the broker. */
const DELIVERY_MS = 120_000;

/** Writes records once each and in order, with a bounded amount on its way. It has one caller at a time. */
export class Publisher {
  readonly #cluster: Cluster;
  readonly #producer: Rd.Producer;
  readonly #partitions: number;
  readonly #delivered = new Bell();
  readonly #firstWrites = new FirstWrites();
  #bytesInFlight = 0;
  #messagesInFlight = 0;
  #failure?: CrackleError;

  static async open(cluster: Cluster, partitions: number): Promise<Publisher> {
    const settings: Rd.ProducerGlobalConfig & Rd.ProducerTopicConfig = {
      ...clientSettings(cluster.connection),
      'enable.idempotence': true,
      // Nothing is written after a message that failed, so the topic never has a hole.
      'enable.gapless.guarantee': true,
      'message.timeout.ms': DELIVERY_MS,
      'linger.ms': 5,
      dr_cb: true,
    };
    const producer = await connected(cluster.patience, () => new (rdkafka().Producer)(settings));
    return new Publisher(cluster, producer, partitions);
  }

  private constructor(cluster: Cluster, producer: Rd.Producer, partitions: number) {
    this.#cluster = cluster;
    this.#producer = producer;
    this.#partitions = partitions;
    producer.setPollInBackground(true);
    producer.on('delivery-report', (cause, report) => {
      this.#bytesInFlight -= report.size;
      this.#messagesInFlight--;
      if (cause) {
        const message = `Kafka at ${cluster.connection.brokers} did not take a record for ${placeOf(report)}`;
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
    await this.#until(
      () => this.#bytesInFlight < IN_FLIGHT_BYTES && this.#messagesInFlight < IN_FLIGHT_MESSAGES,
    );
    // The client copies it at once.
    const value = this.#cluster.framed(encodeBriefly(record));
    this.#producer.produce(this.#cluster.named(topic), partition, value, key);
    this.#bytesInFlight += value.length;
    this.#messagesInFlight++;
    if (this.#firstWrites.isFirst({ topic, partition })) await this.flush();
    return value.length;
  }

  /** Resolves when the brokers have all that was sent. */
  flush(): Promise<void> {
    return this.#until(() => this.#messagesInFlight === 0);
  }

  close(): Promise<unknown> {
    return closeProducer(this.#producer);
  }

  async #until(isMet: () => boolean): Promise<void> {
    while (!this.#failure && !isMet()) await this.#delivered.wait(1000);
    if (this.#failure) throw this.#failure;
  }
}

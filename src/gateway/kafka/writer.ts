import { randomUUID } from 'node:crypto';
import {
  call,
  clientSettings,
  closeProducer,
  connected,
  isError,
  type Rd,
  rdkafka,
} from '../../runtime/kafka/client.ts';
import { type Cluster, placeOf } from '../../runtime/kafka/cluster.ts';
import { MessageLimit } from '../../runtime/kafka/message-limit.ts';

/** A person may be waiting for the answer. */
const DELIVERY_MS = 4000;

type Done = (error: unknown) => void;

/** Writes single messages for any number of callers, each of whom learns the fate of their own. */
export class Writer {
  readonly #cluster: Cluster;
  readonly #producer: Rd.Producer;
  readonly #latestWrites = new Map<string, Promise<void>>();
  readonly #limit = new MessageLimit();
  /** Records in fragments take these in turn, so that one that breaks off replaces no fragment of the last. */
  readonly #stems = [randomUUID(), randomUUID()];

  static async open(cluster: Cluster): Promise<Writer> {
    const settings: Rd.ProducerGlobalConfig & Rd.ProducerTopicConfig = {
      ...clientSettings(cluster.connection),
      'enable.idempotence': true,
      // Health alarms go this way too, and gzip is the one codec that every client can read.
      'compression.codec': 'gzip',
      'message.timeout.ms': DELIVERY_MS,
      'linger.ms': 0,
      dr_cb: true,
    };
    return new Writer(cluster, await connected(cluster.patience, () => new (rdkafka().Producer)(settings)));
  }

  private constructor(cluster: Cluster, producer: Rd.Producer) {
    this.#cluster = cluster;
    this.#producer = producer;
    producer.setPollInBackground(true);
    producer.on('delivery-report', (error, { opaque }) => (opaque as Done)(error));
  }

  /** Only a checkpoint can be so large that it goes in fragments. */
  async write(topic: string, partition: number, key: string, value: Buffer): Promise<void> {
    const messages = this.#limit.fit({ key, value }, this.#stems[0]);
    try {
      await Promise.all(messages.map((one) => this.#writeOne(topic, partition, one.key, one.value)));
      if (messages.length > 1) this.#stems.reverse();
    } catch (error) {
      if (!isError(error, 'ERR_MSG_SIZE_TOO_LARGE') || !this.#limit.lowerBelow(messages[0].value.length))
        throw error;
      await this.write(topic, partition, key, value);
    }
  }

  /** A partition takes one message at a time, as any may be a first write (see `FirstWrites`). Those that wait fail with it. */
  #writeOne(topic: string, partition: number, key: string, value: Buffer): Promise<void> {
    const place = placeOf({ topic, partition });
    const [name, framed] = [this.#cluster.named(topic), this.#cluster.framed(value)];
    const write: Promise<void> = Promise.resolve(this.#latestWrites.get(place))
      .then(() => call((done) => this.#producer.produce(name, partition, framed, key, null, done)))
      .finally(() => this.#latestWrites.get(place) === write && this.#latestWrites.delete(place));
    this.#latestWrites.set(place, write);
    return write;
  }

  close(): Promise<unknown> {
    return closeProducer(this.#producer);
  }
}

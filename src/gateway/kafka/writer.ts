import {
  call,
  clientSettings,
  closeProducer,
  connected,
  type Rd,
  rdkafka,
} from '../../runtime/kafka/client.ts';
import { type Cluster, placeOf } from '../../runtime/kafka/cluster.ts';

/** A person may be waiting for the answer. */
const DELIVERY_MS = 4000;

type Done = (error: unknown) => void;

/** Writes commands for any number of callers, each of whom learns the fate of their own. */
export class Writer {
  readonly #cluster: Cluster;
  readonly #producer: Rd.Producer;
  readonly #latestWrites = new Map<string, Promise<void>>();

  static async open(cluster: Cluster): Promise<Writer> {
    const settings: Rd.ProducerGlobalConfig & Rd.ProducerTopicConfig = {
      ...clientSettings(cluster.connection),
      'enable.idempotence': true,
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

  /** A partition takes one message at a time, as any may be a first write (see `FirstWrites`). Those that wait fail with it. */
  write(topic: string, partition: number, key: string, value: Buffer): Promise<void> {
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

import {
  call,
  clientSettings,
  closeProducer,
  connected,
  type Rd,
  rdkafka,
} from '../../runtime/kafka/client.ts';
import type { Cluster } from '../../runtime/kafka/cluster.ts';

/** A person may be waiting for the answer. */
const DELIVERY_MS = 4000;

type Done = (error: unknown) => void;

/** Writes single messages for any number of callers, each of whom learns the fate of their own. */
export class Writer {
  readonly #cluster: Cluster;
  readonly #producer: Rd.Producer;

  static async open(cluster: Cluster): Promise<Writer> {
    const settings: Rd.ProducerGlobalConfig & Rd.ProducerTopicConfig = {
      ...clientSettings(cluster.connection),
      'enable.idempotence': true,
      'compression.codec': 'lz4',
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

  write(topic: string, partition: number, key: string, value: Buffer): Promise<void> {
    return call((done) =>
      this.#producer.produce(
        this.#cluster.named(topic),
        partition,
        this.#cluster.framed(value),
        key,
        null,
        done,
      ),
    );
  }

  close(): Promise<unknown> {
    return closeProducer(this.#producer);
  }
}

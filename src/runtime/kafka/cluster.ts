import { CrackleError } from '../../errors.ts';
import {
  type Connection,
  call,
  clientError,
  closeProducer,
  isClientError,
  isError,
  type Patience,
  patiently,
  type Rd,
  rdkafka,
} from './client.ts';
import { connectOrExplain } from './connect.ts';
import { SchemaRegistry } from './schema-registry.ts';

const ANSWER_MS = 30_000;

/** The offsets that a partition holds: from `start` up to, but without, `end`. */
export interface OffsetRange extends Rd.TopicPartition {
  readonly start: number;
  readonly end: number;
}

/** Connects to a cluster for as long as `work` takes, and turns the client's failures into clear errors. */
export async function withCluster<T>(
  connection: Connection & { readonly signal?: AbortSignal },
  work: (cluster: Cluster) => Promise<T>,
): Promise<T> {
  const { brokers, signal } = checked(connection);
  const handle = await connectOrExplain(connection);
  try {
    const patience = { limitMs: ANSWER_MS, signal };
    return await work(new Cluster(connection, handle, patience, await SchemaRegistry.open(patience)));
  } catch (cause) {
    if (!isClientError(cause)) throw cause;
    throw new CrackleError('broker', `Kafka at ${brokers} failed: ${cause.message}.`, { cause });
  } finally {
    await closeProducer(handle);
  }
}

function checked<T extends Connection>(connection: T): T {
  const { brokers, namespace } = connection;
  const isAddress = (broker: string): boolean => {
    const port = Number(broker.trim().match(/^(?:[\w.-]+|\[[\da-f:.]+\]):(\d+)$/i)?.[1]);
    return port > 0 && port < 65536;
  };
  if (!brokers.split(',').every(isAddress)) {
    throw new CrackleError('usage', `--brokers takes HOST:PORT, or several with commas, not "${brokers}".`);
  }
  if (!/^[a-z\d][\w.-]{0,99}$/i.test(namespace)) {
    throw new CrackleError(
      'usage',
      `The namespace "${namespace}" cannot start a topic's name. Use up to 100 letters, digits, "-", "_" and ".".`,
    );
  }
  return connection;
}

/** The questions that Crackle asks of a cluster. Topics and groups go by their full names here. */
export class Cluster {
  readonly connection: Connection;
  readonly patience: Patience;
  readonly registry?: SchemaRegistry;
  readonly #handle: Rd.Producer;
  readonly #admin: Rd.IAdminClient;

  constructor(connection: Connection, handle: Rd.Producer, patience: Patience, registry?: SchemaRegistry) {
    this.connection = connection;
    this.registry = registry;
    this.patience = patience;
    this.#handle = handle;
    this.#admin = rdkafka().AdminClient.createFrom(handle);
  }

  /** The full name of a topic or group of the namespace. */
  named(name: string): string {
    return `${this.connection.namespace}.${name}`;
  }

  /** An encoded record as this cluster's topics hold it. */
  framed(value: Buffer): Buffer {
    return this.registry?.frame(value) ?? value;
  }

  /** How many brokers are up or hold a replica, and how many partitions each topic has. */
  async describe(): Promise<{ brokers: number; partitions: Map<string, number> }> {
    const { brokers, topics } = await this.#ask<Rd.Metadata>((timeout, done) =>
      this.#handle.getMetadata({ allTopics: true, timeout }, done),
    );
    const counts = topics.map(({ name, partitions }) => [name, partitions.length] as const);
    const holders = topics.flatMap(({ partitions }) => partitions.flatMap(({ replicas }) => replicas));
    const ids = new Set([...brokers.map(({ id }) => id), ...holders]);
    return { brokers: ids.size, partitions: new Map(counts.filter(([, count]) => count > 0)) };
  }

  /** In hex. A topic that is deleted and made anew gets another. */
  async topicId(topic: string): Promise<string> {
    const [{ topicId }] = await this.#ask<Rd.TopicDescription[]>((timeout, done) =>
      this.#admin.describeTopics([topic], { timeout }, (error, found) =>
        done(error ?? found[0].error, found),
      ),
    );
    const halves = [topicId.mostSignificantBits, topicId.leastSignificantBits];
    return halves.map((bits) => BigInt.asUintN(64, bits).toString(16).padStart(16, '0')).join('');
  }

  /** Creates a topic, unless somebody else just did. */
  async createTopic(topic: Rd.NewTopic): Promise<void> {
    try {
      await this.#ask((timeout, done) => this.#admin.createTopic(topic, timeout, done));
    } catch (error) {
      if (!isError(error, 'ERR_TOPIC_ALREADY_EXISTS')) throw error;
    }
  }

  /** Deletes every topic of the namespace. */
  async deleteTopics(): Promise<void> {
    for (const topic of (await this.describe()).partitions.keys()) {
      if (topic.startsWith(this.named(''))) await this.deleteTopic(topic);
    }
  }

  deleteTopic(topic: string): Promise<void> {
    return this.#ask((timeout, done) => this.#admin.deleteTopic(topic, timeout, done));
  }

  /** Where partitions start and end: at their last message, or before the first transaction still open. */
  async ranges(
    partitions: readonly Rd.TopicPartition[],
    upTo: 'written' | 'committed',
  ): Promise<OffsetRange[]> {
    if (partitions.length === 0) return [];
    const { OffsetSpec, IsolationLevel } = rdkafka();
    const isolationLevel = IsolationLevel[upTo === 'written' ? 'READ_UNCOMMITTED' : 'READ_COMMITTED'];
    const list = (offset: Rd.OffsetSpec): Promise<Map<string, number>> =>
      patiently(this.patience, async (timeout) => {
        const asked = partitions.map(({ topic, partition }) => ({ topic, partition, offset }));
        const found = await call<Rd.ListOffsetsResult[]>((done) =>
          this.#admin.listOffsets(asked, { timeout, isolationLevel }, done),
        );
        // If a leader does not answer, the client gives its partitions a negative offset, and no error.
        const failed = found.find(({ error, offset }) => error || offset < 0);
        if (failed) {
          // After a change of leader the client can keep asking with the old epoch until its metadata is renewed.
          await this.describe();
          throw clientError(
            'ERR_LEADER_NOT_AVAILABLE',
            `${placeOf(failed)}: ${failed.error?.message ?? 'its leader did not answer'}`,
          );
        }
        return new Map(found.map((one) => [placeOf(one), one.offset]));
      });
    const starts = await list(OffsetSpec.EARLIEST);
    const ends = await list(OffsetSpec.LATEST);
    return partitions.map(({ topic, partition }) => {
      const place = placeOf({ topic, partition });
      return { topic, partition, start: starts.get(place) ?? 0, end: ends.get(place) ?? 0 };
    });
  }

  #ask<T = void>(start: (timeoutMs: number, done: (error: unknown, result?: T) => void) => void): Promise<T> {
    return patiently(this.patience, (timeoutMs) => call<T>((done) => start(timeoutMs, done)));
  }
}

/** A partition's name, in messages and as a key. */
export function placeOf({ topic, partition }: Rd.TopicPartition): string {
  return `${topic} partition ${partition}`;
}

/** The reverse of `placeOf`. A topic's name has no space in it. */
export function placeNamed(name: string): Rd.TopicPartition {
  const [topic, , partition] = name.split(' ');
  return { topic, partition: Number(partition) };
}

export function partitionsOf(topic: string, count: number): Rd.TopicPartition[] {
  return Array.from({ length: count }, (_, partition) => ({ topic, partition }));
}

/** Creates topics with as many replicas as the cluster has brokers for, and with the settings that its policy allows. */
import { CrackleError } from '../../errors.ts';
import { call, clientError, isClientError, isError, patiently } from './client.ts';
import type { Cluster } from './cluster.ts';
import { Fetcher } from './fetcher.ts';

const MOST_REPLICAS = 3;

export type TopicSettings = Record<string, string | number>;

export interface NewTopic {
  /** With the namespace. */
  readonly topic: string;
  readonly partitions: number;
  readonly settings: TopicSettings;
}

/**
 * What is given up to a policy, one at a time: a setting and another value, or no value for the cluster's own.
 * Retention, compaction and timestamps are not here, as without them records would be lost or misdated.
 */
const CONCESSIONS: readonly (readonly [name: string, value?: number])[] = [
  ['max.message.bytes', 8 * 2 ** 20],
  ['segment.bytes', 50 * 2 ** 20],
  ['segment.bytes'],
  ['segment.ms'],
  ['min.cleanable.dirty.ratio'],
  ['min.insync.replicas'],
  ['max.message.bytes'],
];

/** `knownBrokers` is how many the cluster is known to have, up or down. */
export async function createTopics(
  cluster: Cluster,
  topics: readonly NewTopic[],
  knownBrokers: number,
): Promise<void> {
  // The cluster counts brokers that are down too, so it is asked for the most, and not for as many as are up.
  let replicas = MOST_REPLICAS;
  let isFormed = false;
  for (let next = 0; next < topics.length; ) {
    try {
      await createWithinPolicy(cluster, topics[next], replicas);
      next++;
    } catch (cause) {
      if (!isClientError(cause)) throw cause;
      if (!isError(cause, 'ERR_INVALID_REPLICATION_FACTOR') || replicas <= Math.max(knownBrokers, 1)) {
        const message = `Cannot create the topic ${topics[next].topic}: ${cause.message}`;
        const advice = isRefusal(cause) ? ' (Create it yourself, as docs/kafka.md describes.)' : '';
        throw new CrackleError('broker', message + advice, { cause });
      }
      if (isFormed) replicas--;
      else await untilFormed(cluster);
      isFormed = true;
    }
  }
}

async function createWithinPolicy(cluster: Cluster, wanted: NewTopic, replicas: number): Promise<void> {
  const settings = new Map(
    Object.entries({ ...wanted.settings, 'min.insync.replicas': Math.max(replicas - 1, 1) }),
  );
  let left = CONCESSIONS.filter(([name]) => settings.has(name));
  for (;;) {
    try {
      return await cluster.createTopic({
        topic: wanted.topic,
        num_partitions: wanted.partitions,
        replication_factor: replicas,
        config: Object.fromEntries([...settings].map(([name, value]) => [name, String(value)])),
      });
    } catch (error) {
      if (!isRefusal(error) || left.length === 0) throw error;
      // Policies word their refusals as they like, but most name the setting.
      const concession = left.find(([name]) => error.message.includes(name)) ?? left[0];
      left = left.filter((other) => other !== concession);
      const [name, value] = concession;
      if (value === undefined) settings.delete(name);
      else settings.set(name, value);
    }
  }
}

function isRefusal(error: unknown): error is Error {
  return isError(error, 'ERR_POLICY_VIOLATION', 'ERR_INVALID_CONFIG', 'ERR_INVALID_REQUEST');
}

/**
 * A new cluster knows nothing of brokers that have yet to start for the first time. But it serves no group until
 * it has as many as its own topic of offsets is set to have replicas.
 */
async function untilFormed(cluster: Cluster): Promise<void> {
  const group = cluster.named('reader');
  const fetcher = await Fetcher.open(cluster, { 'group.id': group });
  try {
    await patiently(cluster.patience, (timeout) =>
      call<unknown>((done) => fetcher.consumer.committed([{ topic: group, partition: 0 }], timeout, done)),
    );
  } catch (error) {
    // A login that may not ask learns nothing, and goes by the brokers that there are.
    if (isError(error, 'ERR_GROUP_AUTHORIZATION_FAILED', 'ERR_TOPIC_AUTHORIZATION_FAILED')) return;
    if (!isClientError(error)) throw error;
    throw clientError(
      'ERR_COORDINATOR_NOT_AVAILABLE',
      'it serves no consumer group yet, and topics made now would have too few replicas. ' +
        'Start as many brokers as its offsets.topic.replication.factor',
    );
  } finally {
    await fetcher.close();
  }
}

/** A broker for one script, and the ways in which the scripts reach it. */
import { type Admin, Kafka, logLevel } from 'kafkajs';
import type { AnyRecord } from '../../src/records/generated.ts';
import { silent } from '../../src/reporter.ts';
import type { Connection } from '../../src/runtime/kafka/client.ts';
import type { Cluster } from '../../src/runtime/kafka/cluster.ts';
import { type LocalBroker, startLocalBroker } from '../../src/runtime/kafka/local-broker.ts';
import { readRecords } from '../../src/runtime/kafka/read-records.ts';
import { committedRanges } from '../../src/runtime/kafka/read-topic.ts';
import { scratchFolder } from '../../test/support/command-line.ts';

/** An empty one, on a free port. It is killed at the end of the block that holds it with `await using`. */
export async function startBroker(): Promise<LocalBroker & AsyncDisposable> {
  const broker = await startLocalBroker({ port: 0, data: scratchFolder(), reporter: silent });
  return { ...broker, [Symbol.asyncDispose]: () => broker.stop('SIGKILL') };
}

export function kafkaFlags({ brokers, namespace }: Connection): string[] {
  return ['--brokers', brokers, '--namespace', namespace];
}

/** kafkajs, which shares no code with Crackle's client. */
export function independentClient(brokers: string): Kafka {
  return new Kafka({ brokers: brokers.split(','), logLevel: logLevel.NOTHING });
}

export async function withAdmin<T>(brokers: string, work: (admin: Admin) => Promise<T>): Promise<T> {
  const admin = independentClient(brokers).admin();
  await admin.connect();
  return work(admin).finally(() => admin.disconnect());
}

/** All that is committed in a topic now, markers included. */
export async function* recordsIn(cluster: Cluster, topic: string): AsyncGenerator<AnyRecord> {
  for await (const batch of readRecords(cluster, await committedRanges(cluster, topic), silent)) yield* batch;
}

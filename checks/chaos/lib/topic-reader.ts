import type { AnyRecord } from '../../../src/records/generated.ts';
import { isInOwnTopic } from '../../../src/records/kinds.ts';
import type { DataKind, RecordOf } from '../../../src/records/stream.ts';
import { withoutBulk } from '../../../src/records/without-bulk.ts';
import { decodeRecord } from '../../../src/runtime/codec.ts';
import type { Connection } from '../../../src/runtime/kafka/client.ts';
import { independentClient } from '../../lib/kafka.ts';

export type Result = RecordOf<DataKind>;

/** Follows what is committed in some topics with kafkajs, from their beginning. */
export async function readTopics({ brokers, namespace }: Connection, topics: readonly string[]) {
  // By their place, as kafkajs gives a message again after it has lost its group.
  const heard = new Map(topics.map((topic) => [topic, new Map<string, AnyRecord>()]));
  const consumer = independentClient(brokers).consumer({ groupId: 'auditor', maxWaitTimeInMs: 100 });
  await consumer.connect();
  await consumer.subscribe({ topics: topics.map((topic) => `${namespace}.${topic}`), fromBeginning: true });
  await consumer.run({
    eachBatch: async ({ batch }) => {
      const topic = batch.topic.slice(namespace.length + 1);
      for (const { offset, value } of batch.messages) {
        const record = decodeRecord(value as Buffer);
        if (isInOwnTopic(record, topic))
          heard.get(topic)?.set(`${batch.partition} ${offset}`, withoutBulk(record) as Result);
      }
    },
  });
  return {
    records: (topic: string) => [...(heard.get(topic)?.values() ?? [])] as Result[],
    [Symbol.asyncDispose]: () => consumer.disconnect(),
  };
}

export type TopicReader = Awaited<ReturnType<typeof readTopics>>;

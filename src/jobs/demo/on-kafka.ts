import { setTimeout as sleep } from 'node:timers/promises';
import type { Model } from '../../models/catalog.ts';
import type { StreamRecord } from '../../records/stream.ts';
import { type Reporter, silent } from '../../reporter.ts';
import { type Cluster, withCluster } from '../../runtime/kafka/cluster.ts';
import { startLocalBroker } from '../../runtime/kafka/local-broker.ts';
import { readRecords } from '../../runtime/kafka/read-records.ts';
import { committedRanges } from '../../runtime/kafka/read-topic.ts';
import { ensureTopics, topicsOf } from '../../runtime/kafka/topics.ts';
import type { Topology } from '../../runtime/topology-file.ts';
import type { Feed } from '../feeds.ts';
import { publish } from '../publish.ts';
import { runKafka } from '../run-kafka.ts';

const RESULT_TOPICS = ['events', 'states', 'transitions', 'diagnoses'];

interface KafkaDemo {
  topology: Topology;
  models: readonly Model[];
  feeds: readonly Feed[];
  sensorCount: number;
  /** A scratch folder for the broker. */
  out: string;
  reporter: Reporter;
  onRecord(record: StreamRecord): void;
}

/** Starts a broker and a worker, publishes the feeds, and reads what was committed. */
export async function streamOnKafka(demo: KafkaDemo): Promise<void> {
  const { topology, models, feeds, reporter } = demo;
  const broker = await startLocalBroker({ port: 0, data: demo.out, reporter });
  const stop = new AbortController();
  const shared = { brokers: broker.address, namespace: 'demo', partitions: 1, signal: stop.signal, reporter };
  const worker = runKafka({ ...shared, topology, models }).catch((error) => stop.abort(error));
  try {
    await publish({ ...shared, feeds });
    await withCluster(shared, async (cluster) => {
      await ensureTopics(cluster, topicsOf(topology));
      for (const topic of RESULT_TOPICS)
        (await wholeRun(cluster, topic, demo.sensorCount)).forEach(demo.onRecord);
    });
  } finally {
    stop.abort();
    await worker;
    await broker.stop();
  }
}

/** The records of a topic, once the end of every sensor's run has reached it. */
async function wholeRun(cluster: Cluster, topic: string, sensorCount: number): Promise<StreamRecord[]> {
  for (; ; await sleep(500, undefined, { signal: cluster.patience.signal })) {
    const records: StreamRecord[] = [];
    for await (const batch of readRecords(cluster, await committedRanges(cluster, topic), silent)) {
      records.push(...(batch as StreamRecord[]));
    }
    if (records.filter(({ kind }) => kind === 'end').length === sensorCount) return records;
  }
}

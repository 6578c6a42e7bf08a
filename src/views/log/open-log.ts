/** The log that a command's flags name: a run's folder, or a namespace on Kafka. */
import type { Reporter } from '../../reporter.ts';
import type { Connection } from '../../runtime/kafka/client.ts';
import { withCluster } from '../../runtime/kafka/cluster.ts';
import { committedRanges } from '../../runtime/kafka/read-topic.ts';
import { FolderLog } from './folder-log.ts';
import { KafkaLog } from './kafka-log.ts';
import type { Log } from './log.ts';

export type LogSource = { readonly run: string } | Connection;

/** Refuses a source that lacks the topic, and names those that it has. */
export async function withLog<T>(
  source: LogSource,
  topic: string,
  reporter: Reporter,
  work: (log: Log) => Promise<T>,
): Promise<T> {
  if ('run' in source) return work(FolderLog.holding(source.run, topic));
  return withCluster(source, async (cluster) => {
    await committedRanges(cluster, topic);
    return work(new KafkaLog(cluster, reporter));
  });
}

/** The namespace that a replay writes. */
import { CrackleError } from '../../errors.ts';
import { KINDS } from '../../records/kinds.ts';
import type { StreamRecord } from '../../records/stream.ts';
import { REPLAY_MARKER } from '../replay-marker.ts';
import type { Output } from '../task.ts';
import type { Dataflow } from '../topology.ts';
import type { Connection } from './client.ts';
import { type Cluster, withCluster } from './cluster.ts';
import { Publisher } from './publisher.ts';
import { ensureTopics, type TopicPlan } from './topics.ts';

export async function freeNamespace(live: Cluster, wanted?: string): Promise<string> {
  const topics = [...(await live.describe()).partitions.keys()];
  const isTaken = (namespace: string): boolean => topics.some((topic) => topic.startsWith(`${namespace}.`));
  if (wanted !== undefined && isTaken(wanted)) {
    throw new CrackleError(
      'usage',
      `The namespace ${wanted} is in use, and a replay needs one of its own. Choose another --into, or leave it out.`,
    );
  }
  let number = 1;
  while (isTaken(live.named(`replay-${number}`))) number++;
  return wanted ?? live.named(`replay-${number}`);
}

/**
 * Writes events and results to a free namespace, and tells whether there were any. It is made when the first arrive,
 * and removed if the last never do.
 */
export function writeReplay(
  connection: Connection,
  { topics }: Dataflow,
  outputs: AsyncIterable<Output>,
  onRecord: (record: StreamRecord) => void,
): Promise<boolean> {
  const kept = [...topics].flatMap(([name, kind]) => (KINDS[kind].bulk ? [] : name));
  const plans = kept.map((name): TopicPlan => ({ name, keeps: 'passing' }));
  return withCluster(connection, async (cluster) => {
    let publisher: Publisher | undefined;
    try {
      for await (const { topic, records } of outputs) {
        if (!kept.includes(topic)) continue;
        publisher ??= await Publisher.open(
          cluster,
          await ensureTopics(cluster, [REPLAY_MARKER, ...plans], 1),
        );
        for (const record of records) {
          onRecord(record);
          await publisher.send(topic, record);
        }
      }
      await publisher?.flush();
      return publisher !== undefined;
    } catch (error) {
      // The first failure is the one to tell.
      await cluster.deleteTopics().catch(() => {});
      throw error;
    } finally {
      await publisher?.close();
    }
  });
}

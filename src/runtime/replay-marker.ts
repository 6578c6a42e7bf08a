/** A replay's namespace holds an empty topic named `replay`, made before it has any record, so that nobody is paged for it. */
import type { Cluster } from './kafka/cluster.ts';
import type { TopicPlan } from './kafka/topics.ts';

export const REPLAY_MARKER: TopicPlan = { name: 'replay', keeps: 'latest' };

export async function isReplay(cluster: Cluster): Promise<boolean> {
  return (await cluster.describe()).partitions.has(cluster.named(REPLAY_MARKER.name));
}

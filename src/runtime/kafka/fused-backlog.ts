/** Fusing a topic away leaves in it whatever its readers had not yet read. They get that before anything newer. */
import { type Flow, nodesOf } from '../topology.ts';
import { Batch } from './batch.ts';
import type { Cluster } from './cluster.ts';
import type { PartitionTask } from './partition-task.ts';
import { readRanges } from './read-topic.ts';

/** The flows on a flow's fused topics, where those exist. Later ones hold older records, and go first. */
export async function fusedFlows(cluster: Cluster, flow: Flow): Promise<Flow[]> {
  const writers = nodesOf(flow).filter(({ fused }) => fused.length > 0);
  if (writers.length === 0) return [];
  const { partitions } = await cluster.describe();
  return writers
    .filter(({ writes }) => partitions.has(cluster.named(writes)))
    .map(({ writes, operator, fused }) => ({ topic: writes, kind: operator.writes, nodes: fused }))
    .reverse();
}

/** Runs a task to the end of its partition. */
export async function workOff(
  cluster: Cluster,
  task: PartitionTask,
  commit: (batch: Batch) => Promise<void>,
): Promise<void> {
  const [range] = await cluster.ranges([{ topic: task.topic, partition: task.partition }], 'written');
  if (task.position >= range.end) return;
  let batch = new Batch();
  task.expireBefore(range.start, batch);
  for await (const messages of readRanges(cluster, [{ ...range, start: task.position }])) {
    await task.process(messages, range.start, batch);
    if (!batch.isFull) continue;
    await commit(batch);
    batch = new Batch(batch);
  }
  task.position = range.end;
  await commit(batch);
}

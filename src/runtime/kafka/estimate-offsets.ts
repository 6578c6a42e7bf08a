/** Where a stage of Crackle 0.1.0 stopped reading, once Kafka has expired the only record of that. */
import type { Dataflow } from '../topology.ts';
import { lastSavedMs } from './changelog.ts';
import { call, patiently, type Rd } from './client.ts';
import { type Cluster, partitionsOf } from './cluster.ts';
import { Fetcher } from './fetcher.ts';
import type { Place } from './layout.ts';
import { readRanges } from './read-topic.ts';
import type { Survey } from './survey.ts';

/** Enough to reach past the transaction markers at a partition's end. */
const TAIL_OFFSETS = 16;
/** Publishers and people's commands write these too. */
const SHARED_TOPICS = ['events', 'conditions'];

/**
 * For each topic that a stage's operators read: the first offsets appended after they last saved or wrote anything.
 * What comes from there is unread or had no effect, so nothing is doubled.
 */
export async function estimateOffsets(
  cluster: Cluster,
  survey: Survey,
  { nodes }: Dataflow,
  operators: readonly Place[],
): Promise<Map<string, number[]>> {
  const writtenBy = (wanted: (name: string) => boolean): string[] =>
    nodes.filter(({ name }) => wanted(name)).map(({ writes }) => writes);
  const shared = [...SHARED_TOPICS, ...writtenBy((name) => operators.every((place) => place.name !== name))];
  const estimates = new Map<string, number[]>();
  for (const { stage, reads } of operators) {
    if (estimates.has(reads) || !survey.hasTopic(reads)) continue;
    const inFlow = operators
      .filter((place) => [place.flow, place.reads].includes(reads))
      .map(({ name }) => name);
    // Making an event of a triggered record saves no state, so such a flow goes by all of its stage.
    const leavesNoTrace = writtenBy((name) => inFlow.includes(name)).includes('events');
    const names = leavesNoTrace ? operators.map(({ name }) => name) : inFlow;
    const outputs = writtenBy((name) => names.includes(name)).filter((topic) => !shared.includes(topic));
    const changelog = await survey.changelog(stage);
    const timesMs = (await lastWrittenMs(cluster, survey, outputs)).map((writtenMs, partition) =>
      Math.max(writtenMs, ...names.map((name) => lastSavedMs(name, changelog.get(partition)))),
    );
    const ends = await survey.ends(reads);
    const found = await offsetsAfter(cluster, reads, timesMs);
    estimates.set(
      reads,
      timesMs.map((timeMs, partition) => (timeMs > 0 ? (found.get(partition) ?? ends[partition]) : 0)),
    );
  }
  return estimates;
}

/** By partition, when any of these topics last got a record, or 0. */
async function lastWrittenMs(cluster: Cluster, survey: Survey, topics: string[]): Promise<number[]> {
  const places = [...new Set(topics)]
    .filter((topic) => survey.hasTopic(topic))
    .flatMap((topic) => partitionsOf(cluster.named(topic), survey.partitions.length));
  const tails = (await cluster.ranges(places, 'committed')).map((range) => ({
    ...range,
    start: Math.max(range.start, range.end - TAIL_OFFSETS),
  }));
  const timesMs = survey.partitions.map(() => 0);
  for await (const messages of readRanges(cluster, tails)) {
    for (const { partition, timestamp = 0 } of messages)
      timesMs[partition] = Math.max(timesMs[partition], timestamp);
  }
  return timesMs;
}

/** By partition, the first offset that was appended after its time, if there is one. */
async function offsetsAfter(cluster: Cluster, name: string, timesMs: number[]): Promise<Map<number, number>> {
  const topic = cluster.named(name);
  const asked = timesMs.map((timeMs, partition) => ({ topic, partition, offset: timeMs + 1 }));
  const fetcher = await Fetcher.open(cluster, { 'group.id': cluster.named('reader') });
  const found = await patiently(cluster.patience, (timeout) =>
    call<Rd.TopicPartitionOffset[]>((done) => fetcher.consumer.offsetsForTimes(asked, timeout, done)),
  ).finally(() => fetcher.close());
  return new Map(
    found.filter(({ offset }) => offset >= 0).map(({ partition, offset }) => [partition, offset]),
  );
}

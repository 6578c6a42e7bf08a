/** The topics of a namespace: their names, how long they keep what, and the partition count they share. */
import { CrackleError } from '../../errors.ts';
import { KINDS } from '../../records/kinds.ts';
import type { DataKind } from '../../records/stream.ts';
import type { Dataflow } from '../topology.ts';
import { clientError, MAX_MESSAGE_BYTES, patiently } from './client.ts';
import type { Cluster } from './cluster.ts';
import { createTopics, type TopicSettings } from './create-topics.ts';
import { refuseHalfRestored } from './own-topics.ts';

export const DEFAULT_PARTITIONS = 6;
export const MAX_PARTITIONS = 1000;
export const DEAD_LETTERS = 'dead-letters';

const MIB = 2 ** 20;
const GIB = 2 ** 30;
const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;

/** Per partition, like all of Kafka's byte caps. */
export const RAW_CAP_BYTES = 4 * GIB;

// Retention removes whole segments, so each is a small part of what is kept.
const RETENTION = {
  raw: {
    'retention.ms': DAY_MS,
    'retention.bytes': RAW_CAP_BYTES,
    'segment.bytes': 256 * MIB,
    'segment.ms': HOUR_MS,
  },
  events: { 'retention.ms': 365 * DAY_MS, 'retention.bytes': 32 * GIB },
  passing: { 'retention.ms': 30 * DAY_MS, 'retention.bytes': 4 * GIB, 'segment.bytes': 256 * MIB },
  results: { 'retention.ms': 365 * DAY_MS, 'retention.bytes': -1 },
  // The gateway and audits read these from the start, and they are small.
  forever: { 'retention.ms': -1, 'retention.bytes': -1 },
  // A restore reads all that is not compacted yet, and the segment being written never is.
  latest: { 'cleanup.policy': 'compact', 'segment.bytes': 32 * MIB, 'min.cleanable.dirty.ratio': 0.2 },
};

export const RETENTION_CLASSES = Object.keys(RETENTION) as TopicPlan['keeps'][];

export interface TopicPlan {
  /** Without the namespace. */
  readonly name: string;
  readonly keeps: keyof typeof RETENTION;
}

export function dataTopic(kind: DataKind, name = KINDS[kind].topic): TopicPlan {
  return { name, keeps: KINDS[kind].keeps };
}

/** A stage's operators share one, because a commit costs the brokers by the partitions that it writes. */
export function changelogOf(stageName: string): string {
  return `changelog.${stageName}`;
}

export function topicsOf({ topics, stages }: Dataflow): TopicPlan[] {
  return [
    ...[...topics].map(([name, kind]) => dataTopic(kind, name)),
    ...stages.map(({ name }): TopicPlan => ({ name: changelogOf(name), keeps: 'latest' })),
    { name: DEAD_LETTERS, keeps: 'passing' },
  ];
}

/** Whatever writes to a namespace begins with this, and so stays out of one that is half restored. */
export async function ensureTopics(
  cluster: Cluster,
  plans: readonly TopicPlan[],
  wantedPartitions?: number,
): Promise<number> {
  refuseHalfRestored(cluster, (await cluster.describe()).partitions);
  return createMissingTopics(cluster, plans, wantedPartitions);
}

/**
 * Creates the topics that are missing, and gives the namespace's partition count. Any number of processes may
 * do this at once: whoever creates `waveforms` sets the count, and the others follow it.
 */
export async function createMissingTopics(
  cluster: Cluster,
  plans: readonly TopicPlan[],
  wantedPartitions?: number,
): Promise<number> {
  if (wantedPartitions !== undefined && !(wantedPartitions >= 1 && wantedPartitions <= MAX_PARTITIONS)) {
    throw new CrackleError('usage', `--partitions takes a number from 1 to ${MAX_PARTITIONS}.`);
  }
  let { partitions: counts } = await cluster.describe();
  const create = async (wanted: readonly TopicPlan[], partitions: number): Promise<void> => {
    const missing = wanted.filter(({ name }) => !counts.has(cluster.named(name)));
    if (missing.length > 0) counts = await createAndAwait(cluster, missing, partitions);
  };

  const first = dataTopic('waveform');
  const recorded = recordedCount(cluster, counts);
  await create([first], recorded ?? wantedPartitions ?? DEFAULT_PARTITIONS);
  const partitions = recorded ?? counts.get(cluster.named(first.name)) ?? DEFAULT_PARTITIONS;
  if (wantedPartitions !== undefined && wantedPartitions !== partitions) {
    throw changedCount(`The namespace ${cluster.connection.namespace} has ${partitions}`, wantedPartitions);
  }
  if (!cluster.registry && counts.has(cluster.named(FRAMING_RECORD))) {
    throw new CrackleError(
      'usage',
      `The namespace ${cluster.connection.namespace} uses a schema registry. Set CRACKLE_REGISTRY_URL to it.`,
    );
  }
  if (cluster.registry) await create([{ name: FRAMING_RECORD, keeps: 'latest' }], 1);
  await create([{ name: `${COUNT_RECORD}${partitions}`, keeps: 'latest' }], 1);
  await create(plans, partitions);
  for (const { name } of [first, ...plans]) {
    const count = counts.get(cluster.named(name));
    if (count !== partitions) throw changedCount(`${cluster.named(name)} has ${count}`, partitions);
  }
  return partitions;
}

/** A topic that stays empty, and says something by being there. */
export async function createMarker(cluster: Cluster, name: string): Promise<void> {
  await createAndAwait(cluster, [{ name, keeps: 'latest' }], 1);
}

/** Resolves once the names are free again. */
export async function deleteTopics(cluster: Cluster, names: readonly string[]): Promise<void> {
  for (const name of names) await cluster.deleteTopic(cluster.named(name));
  await untilTopics(cluster, names, 'disappear');
}

async function createAndAwait(
  cluster: Cluster,
  plans: readonly TopicPlan[],
  partitions: number,
): Promise<Map<string, number>> {
  const topics = plans.map((plan) => ({
    topic: cluster.named(plan.name),
    partitions,
    settings: settingsOf(plan),
  }));
  await createTopics(cluster, topics, (await cluster.describe()).brokers);
  return untilTopics(
    cluster,
    plans.map(({ name }) => name),
    'appear',
  );
}

/** Gives how many partitions each topic of the cluster has then. */
function untilTopics(
  cluster: Cluster,
  names: readonly string[],
  change: 'appear' | 'disappear',
): Promise<Map<string, number>> {
  return patiently(cluster.patience, async () => {
    const { partitions } = await cluster.describe();
    const late = names.find((name) => partitions.has(cluster.named(name)) !== (change === 'appear'));
    if (late) throw clientError('ERR_UNKNOWN_TOPIC_OR_PART', `${cluster.named(late)} did not ${change}`);
    return partitions;
  });
}

/** An empty topic, `partitions.6`, remembers the count. It shows a change even if every topic was changed. */
const COUNT_RECORD = 'partitions.';
/** Another keeps out a worker without the registry, which would take every record for a dead letter. */
const FRAMING_RECORD = 'framing.confluent';

function recordedCount(cluster: Cluster, counts: ReadonlyMap<string, number>): number | undefined {
  const prefix = cluster.named(COUNT_RECORD);
  const endings = [...counts.keys()].flatMap((name) =>
    name.startsWith(prefix) ? name.slice(prefix.length) : [],
  );
  return endings.map(Number).find(Number.isInteger);
}

function changedCount(subject: string, expected: number): CrackleError {
  return new CrackleError(
    'broker',
    `${subject} partitions, not ${expected}. A changed count would move assets away from their state. ` +
      'For another count, start a new namespace with --partitions.',
  );
}

function settingsOf(plan: TopicPlan): TopicSettings {
  return {
    'cleanup.policy': 'delete',
    'message.timestamp.type': 'LogAppendTime',
    'max.message.bytes': MAX_MESSAGE_BYTES,
    ...RETENTION[plan.keeps],
  };
}

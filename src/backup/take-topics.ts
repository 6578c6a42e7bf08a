/** What a backup takes from Kafka: all state, events and results, and the bulk that workers have yet to read. */
import { CrackleError } from '../errors.ts';
import { CHECKPOINTS, checkpointIn } from '../gateway/kafka/checkpoint.ts';
import { KINDS, kindOfTopic, RESULT_KINDS } from '../records/kinds.ts';
import type { DataKind } from '../records/stream.ts';
import { type Reporter, silent } from '../reporter.ts';
import type { Rd } from '../runtime/kafka/client.ts';
import { type Cluster, type OffsetRange, partitionsOf, placeOf } from '../runtime/kafka/cluster.ts';
import { LAYOUT_TOPIC, layoutIn } from '../runtime/kafka/layout.ts';
import { NOTES_TOPIC } from '../runtime/kafka/notes.ts';
import { ownTopics, refuseHalfRestored } from '../runtime/kafka/own-topics.ts';
import { nextOffset, savedPosition } from '../runtime/kafka/position.ts';
import { readRecords } from '../runtime/kafka/read-records.ts';
import { committedRanges, readRanges } from '../runtime/kafka/read-topic.ts';
import { changelogOf, DEAD_LETTERS, type TopicPlan } from '../runtime/kafka/topics.ts';
import { MODELS_TOPIC } from '../runtime/models/registry.ts';
import { REPLAY_MARKER } from '../runtime/replay-marker.ts';
import type { Offsets } from '../views/log/log.ts';
import type { Contents, SavedMessage } from './archive.ts';
import { bookmarksIn } from './bookmarks.ts';
import { findCut } from './cut.ts';

/** No stage writes these, and more of them does no harm: a worker drops a chunk that comes twice. */
const CUT_LAST = [KINDS.waveform.topic, MODELS_TOPIC.name];
const SITE_WIDE = [NOTES_TOPIC, LAYOUT_TOPIC, CHECKPOINTS].map(({ name }) => name);
const COMPACTED = [...SITE_WIDE, MODELS_TOPIC.name, REPLAY_MARKER.name];

export interface Taking {
  /** How far the history's copy has come. It must have been made before this is called. */
  readonly stored: Offsets;
  /** Leaves out the events and results that every reader has read, the history too. Alarms always go along. */
  readonly lean?: boolean;
  readonly reporter: Reporter;
}

export async function takeTopics(cluster: Cluster, taking: Taking): Promise<Omit<Contents, 'history'>> {
  const { namespace } = cluster.connection;
  const { reporter } = taking;
  const { topics, partitions } = await plansOf(cluster, reporter);
  const placesOf = (isWanted: (plan: TopicPlan) => boolean): Rd.TopicPartition[] =>
    topics.filter(isWanted).flatMap(({ name }) => partitionsOf(cluster.named(name), partitions));
  const compacted = placesOf(({ keeps }) => keeps === 'latest');

  // Compaction removes a value once a later one is written, so only the last moments before the cut are read after it.
  const state = new LatestValues(cluster);
  await state.readTo(await cluster.ranges(compacted, 'committed'));
  const { ends, isOneMoment } = await findCut(
    cluster,
    placesOf(({ name }) => !CUT_LAST.includes(name) && !SITE_WIDE.includes(name)),
    placesOf(({ name }) => SITE_WIDE.includes(name)),
  );
  const takenAt = new Date().toISOString();
  const rangesOf = async (places: Rd.TopicPartition[]): Promise<OffsetRange[]> =>
    (await cluster.ranges(places, 'written')).map((range) => ({
      ...range,
      end: ends.get(placeOf(range)) ?? range.end,
    }));
  await state.readTo(await rangesOf(compacted));
  if (!isOneMoment) {
    reporter.warn(
      'The site was too busy to be cut at one moment, so each partition has its own. Nothing is lost. After a ' +
        'restore, a watched folder with --detect may send the events of the last seconds twice.',
    );
  }

  const firstUnread = firstUnreadOf(cluster, state, partitions, taking);
  const ranges = (await rangesOf(placesOf(({ keeps }) => keeps !== 'latest'))).map((range) => {
    const { keeps } = topics.find(({ name }) => cluster.named(name) === range.topic) ?? {};
    const unread = firstUnread.get(placeOf(range)) ?? 0;
    if (unread > 0 && unread < range.start)
      reporter.warn(`Retention has removed records of ${placeOf(range)} before all had read them.`);
    const isWhole = keeps === 'forever' || (!taking.lean && (keeps === 'events' || keeps === 'results'));
    return isWhole ? range : { ...range, start: Math.max(range.start, unread) };
  });

  const saved = state.messages.map((message) => savedOf(cluster, message));
  const bookmarks = bookmarksIn(saved, taking.stored, namespace);
  return {
    manifest: { namespace, takenAt, partitions, topics, stored: [...taking.stored], bookmarks },
    state: saved,
    records: recordsIn(cluster, ranges, reporter),
  };
}

/** The last value under each key of some compacted partitions, in the order in which those were written. */
class LatestValues {
  readonly #cluster: Cluster;
  readonly #byPlace = new Map<string, Map<string, Rd.Message>>();
  readonly #readTo: Offsets = new Map();

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
  }

  get messages(): Rd.Message[] {
    return [...this.#byPlace.values()].flatMap((latest) => [...latest.values()]);
  }

  in(name: string, partition: number): Map<string, Rd.Message> {
    return this.#at({ topic: this.#cluster.named(name), partition });
  }

  async readTo(ranges: readonly OffsetRange[]): Promise<void> {
    const unread = ranges.map((range) => ({
      ...range,
      start: this.#readTo.get(placeOf(range)) ?? range.start,
    }));
    for await (const messages of readRanges(this.#cluster, unread)) {
      for (const message of messages) {
        this.#at(message).delete(String(message.key));
        if (message.value) this.#at(message).set(String(message.key), message);
      }
    }
    for (const range of ranges) this.#readTo.set(placeOf(range), range.end);
  }

  #at(place: Rd.TopicPartition): Map<string, Rd.Message> {
    return this.#byPlace.getOrInsertComputed(placeOf(place), () => new Map());
  }
}

/** Where the slowest of each partition's readers is: an operator, the gateway or its history. */
function firstUnreadOf(cluster: Cluster, state: LatestValues, partitions: number, taking: Taking): Offsets {
  const unread: Offsets = new Map();
  const note = (place: string, offset: number): unknown =>
    unread.set(place, Math.min(offset, unread.get(place) ?? offset));

  const [layout] = state.in(LAYOUT_TOPIC.name, 0).values();
  if (!layout && state.messages.some(({ topic }) => topic.startsWith(cluster.named(changelogOf(''))))) {
    throw new CrackleError(
      'usage',
      'Only Crackle 0.1.0 has run here, which saved no positions. Start `crackle run` of this version first.',
    );
  }
  // Workers that have never started will read everything.
  if (!layout) return unread;
  for (const placement of layoutIn(layout).placements.filter(({ status }) => status !== 'removed')) {
    for (const place of partitionsOf(cluster.named(placement.reads), partitions)) {
      const saved = savedPosition(placement.reads, state.in(changelogOf(placement.stage), place.partition));
      note(placeOf(place), nextOffset(placement, place.partition, saved));
    }
  }
  for (const topic of RESULT_KINDS.map((kind) => KINDS[kind].topic)) {
    for (const place of partitionsOf(cluster.named(topic), partitions).map(placeOf))
      note(place, taking.stored.get(place) ?? 0);
  }
  for (const checkpoint of state.in(CHECKPOINTS.name, 0).values()) {
    for (const [place, offset] of checkpointIn(checkpoint).offsets) note(place, offset);
  }
  return unread;
}

async function* recordsIn(
  cluster: Cluster,
  ranges: readonly OffsetRange[],
  reporter: Reporter,
): AsyncGenerator<SavedMessage> {
  const bar = reporter.progress(
    'Copying records',
    ranges.reduce((sum, { start, end }) => sum + end - start, 0),
  );
  let read = 0;
  try {
    for await (const messages of readRanges(cluster, ranges)) {
      for (const message of messages) yield savedOf(cluster, message);
      read += messages.length;
      bar.update(read);
    }
  } finally {
    bar.stop();
  }
  for (const [at, now] of (await cluster.ranges(ranges, 'committed')).entries()) {
    if (now.start > ranges[at].start && ranges[at].end > ranges[at].start)
      reporter.warn(`Retention removed records of ${placeOf(now)} during the backup, which may lack them.`);
  }
}

function savedOf(cluster: Cluster, { topic, partition, offset, key, value }: Rd.Message): SavedMessage {
  return {
    topic: topic.slice(cluster.named('').length),
    partition,
    offset,
    key: key?.toString() ?? null,
    value,
  };
}

/** The namespace's topics, and how a new cluster is to keep each. */
async function plansOf(
  cluster: Cluster,
  reporter: Reporter,
): Promise<{ topics: TopicPlan[]; partitions: number }> {
  const { partitions: counts } = await cluster.describe();
  refuseHalfRestored(cluster, counts);
  const partitions = (await committedRanges(cluster, KINDS.waveform.topic)).length;
  const topics: TopicPlan[] = [];
  for (const name of ownTopics(cluster, counts)) {
    if (counts.get(cluster.named(name)) === partitions)
      topics.push({ name, keeps: await keepsOf(cluster, name) });
    else
      reporter.warn(
        `Left out ${cluster.named(name)}, which does not have the namespace's ${partitions} partitions.`,
      );
  }
  return { topics, partitions };
}

async function keepsOf(cluster: Cluster, name: string): Promise<TopicPlan['keeps']> {
  if (COMPACTED.includes(name) || name.startsWith(changelogOf(''))) return 'latest';
  if (name === DEAD_LETTERS) return 'passing';
  const kind = kindOfTopic(name);
  if (kind) return KINDS[kind].keeps;
  // Only its records tell what a topic with a name of the user's own holds.
  for await (const records of readRecords(cluster, await committedRanges(cluster, name), silent)) {
    const data = records.find(({ kind }) => kind in KINDS);
    if (data) return KINDS[data.kind as DataKind].keeps;
  }
  return 'results';
}

/** How far each stage has come, from what it has committed. Workers need not be reachable for this. */
import { type Cluster, partitionsOf, placeOf } from '../../runtime/kafka/cluster.ts';
import { ReaderOffsets } from '../../runtime/kafka/reader-offsets.ts';

/** Data in these topics must have a reader, which finds a stage that was never started. */
const ALWAYS_READ = ['waveforms', 'spectra', 'events', 'conditions'];

export interface Backlog {
  /** Null if no group has ever read this partition. */
  readonly stage: string | null;
  /** Without the namespace. */
  readonly topic: string;
  readonly partition: number;
  readonly committed: number;
  readonly lag: number;
  /** Since when messages have waited with no commit. Null while none wait. */
  readonly stuckSinceMs: number | null;
}

/** Whoever measures often passes `groups`, which keeps its connections. */
export async function measureBacklogs(
  cluster: Cluster,
  before: readonly Backlog[],
  groups?: ReaderOffsets,
): Promise<Backlog[]> {
  if (!groups) {
    const own = new ReaderOffsets(cluster);
    return measureBacklogs(cluster, before, own).finally(() => own.close());
  }
  const short = (name: string): string => name.slice(cluster.named('').length);
  const { partitions } = await cluster.describe();
  const commits = await groups.read(partitions);
  const read = new Set(commits.map(placeOf));
  const unread = ALWAYS_READ.map((name) => cluster.named(name))
    .flatMap((topic) => partitionsOf(topic, partitions.get(topic) ?? 0))
    .filter((place) => !read.has(placeOf(place)))
    .map((place) => ({ ...place, group: null, offset: 0 }));

  const readers = [...commits, ...unread];
  const places = new Map(readers.map((reader) => [placeOf(reader), reader]));
  const ranges = new Map(
    (await cluster.ranges([...places.values()], 'committed')).map((one) => [placeOf(one), one]),
  );
  const earlier = new Map(before.map((backlog) => [`${backlog.stage} ${placeOf(backlog)}`, backlog]));

  return readers.map(({ group, offset, ...place }) => {
    const { start = 0, end = 0 } = ranges.get(placeOf(place)) ?? {};
    const now = { stage: group && short(group), topic: short(place.topic), partition: place.partition };
    const lag = Math.max(0, end - Math.max(offset, start));
    const last = earlier.get(`${now.stage} ${placeOf(now)}`);
    const sinceMs = (last?.committed === offset ? last.stuckSinceMs : null) ?? Date.now();
    return { ...now, committed: offset, lag, stuckSinceMs: lag > markersAtEnd(now.topic) ? sinceMs : null };
  });
}

/** Each stage that writes a partition leaves a transaction marker at its end, which no reader commits past. */
function markersAtEnd(topic: string): number {
  return topic === 'waveforms' ? 1 : 4;
}

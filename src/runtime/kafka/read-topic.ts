/** Reading outside any group: for restoring state, exporting, training and whatever else needs history. */
import { CrackleError } from '../../errors.ts';
import { clientError, type Rd } from './client.ts';
import { type Cluster, type OffsetRange, partitionsOf, placeOf } from './cluster.ts';
import { Fetcher } from './fetcher.ts';

/** Longer than a broker lets a worker's transaction stay open. */
const STALL_MS = 90_000;

/** What a topic of the namespace holds now, up to the first transaction that is still open. */
export async function committedRanges(cluster: Cluster, name: string): Promise<OffsetRange[]> {
  const { partitions } = await cluster.describe();
  const count = partitions.get(cluster.named(name));
  if (count) return cluster.ranges(partitionsOf(cluster.named(name), count), 'committed');

  const { brokers, namespace } = cluster.connection;
  const known = [...partitions.keys()]
    .filter((topic) => topic.startsWith(cluster.named('')))
    .map((topic) => topic.slice(cluster.named('').length))
    .filter((topic) => !topic.includes('.') && topic !== 'publishers');
  const advice =
    known.length > 0
      ? `It has ${known.sort().join(', ')}.`
      : 'It has no topics at all: check --namespace, or start `crackle run` first.';
  throw new CrackleError(
    'broker',
    `The namespace ${namespace} at ${brokers} has no topic "${name}". ${advice}`,
  );
}

/** A partition may end in transaction markers, or in fragments of a write that broke off, which a reader is not given. */
export async function lastMessage(
  cluster: Cluster,
  place: Rd.TopicPartition,
  upTo: 'written' | 'committed',
): Promise<Rd.Message | undefined> {
  const [range] = await cluster.ranges([place], upTo);
  let last: Rd.Message | undefined;
  for (let back = 2, start = range.end; !last && start > range.start; back *= 8) {
    start = Math.max(range.start, range.end - back);
    for await (const messages of readRanges(cluster, [{ ...range, start }])) last = messages.at(-1);
  }
  return last;
}

/** The committed messages in these ranges, in batches, and in order within each partition. */
export async function* readRanges(
  cluster: Cluster,
  ranges: readonly OffsetRange[],
): AsyncGenerator<Rd.Message[]> {
  const unread = new Map(
    ranges.filter(({ start, end }) => start < end).map((range) => [placeOf(range), range]),
  );
  if (unread.size === 0) return;
  const fetcher = await Fetcher.open(cluster, {
    // The client insists on a group, though this one is never joined.
    'group.id': cluster.named('reader'),
    'enable.partition.eof': true,
    'fetch.wait.max.ms': 10,
  });
  try {
    // A range may end in transaction markers, which are never delivered, so only this tells that it is read.
    const ends: Rd.EofEvent[] = [];
    fetcher.consumer.on('partition.eof', (end) => ends.push(end));
    fetcher.consumer.assign([...unread.values()].map(({ start, ...place }) => ({ ...place, offset: start })));

    let heardAtMs = performance.now();
    while (unread.size > 0) {
      cluster.patience.signal?.throwIfAborted();
      const fetched = await fetcher.poll(20);
      const wanted = fetched.filter((message) => message.offset < (unread.get(placeOf(message))?.end ?? 0));
      for (const reached of [...fetched, ...ends.splice(0)]) {
        const range = unread.get(placeOf(reached));
        if (!range || reached.offset < range.end) continue;
        unread.delete(placeOf(range));
        fetcher.consumer.pause([range]);
      }
      if (wanted.length > 0) {
        yield wanted;
        heardAtMs = performance.now();
      } else if (performance.now() - heardAtMs > STALL_MS) {
        throw clientError(
          'ERR__TIMED_OUT',
          `nothing came from ${[...unread.keys()]} for ${STALL_MS / 1000} s`,
        );
      }
    }
  } finally {
    await fetcher.close();
  }
}

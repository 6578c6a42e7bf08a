/** Writes a backup's messages into an empty namespace. */
import type { Outgoing } from '../runtime/kafka/batch.ts';
import { type Cluster, placeOf } from '../runtime/kafka/cluster.ts';
import type { Transactions } from '../runtime/kafka/transactions.ts';
import type { Archive } from './archive.ts';
import { type Bookmark, type Move, withMovedBookmarks } from './bookmarks.ts';

const COMMIT_BYTES = 8 * 2 ** 20;
const COMMIT_MESSAGES = 10_000;

/**
 * Records get new offsets, so every bookmark is moved to where its next record now is. An old one would skip new
 * records. Gives that move, for the history.
 */
export async function putTopics(
  cluster: Cluster,
  transactions: Transactions,
  archive: Archive,
): Promise<Move> {
  let batch: Outgoing[] = [];
  let bytes = 0;
  const commit = async (): Promise<void> => {
    if (batch.length > 0) await transactions.commit(batch);
    [batch, bytes] = [[], 0];
  };
  const write = async (message: Outgoing): Promise<void> => {
    bytes += message.value?.length ?? 0;
    batch.push({ ...message, topic: cluster.named(message.topic) });
    if (bytes >= COMMIT_BYTES || batch.length >= COMMIT_MESSAGES) await commit();
  };

  const moved = new Map<string, number>();
  const keyOf = (bookmark: Bookmark): string => `${placeOf(bookmark)} ${bookmark.offset}`;
  /** Moves these to where their partitions end now. Only the brokers know, as commits and fragments take offsets too. */
  const settle = async (bookmarks: readonly Bookmark[]): Promise<void> => {
    if (bookmarks.length === 0) return;
    await commit();
    const places = new Map(
      bookmarks.map(({ topic, partition }) => [
        placeOf({ topic, partition }),
        { topic: cluster.named(topic), partition },
      ]),
    );
    const ranges = await cluster.ranges([...places.values()], 'written');
    const ends = new Map([...places.keys()].map((place, at) => [place, ranges[at].end]));
    for (const bookmark of bookmarks) moved.set(keyOf(bookmark), ends.get(placeOf(bookmark)) ?? 0);
  };

  const waiting = Map.groupBy(
    archive.manifest.bookmarks.toSorted((a, b) => a.offset - b.offset),
    placeOf,
  );
  const begun = new Set<string>();
  for await (const message of archive.messages('records')) {
    const place = placeOf(message);
    const ahead = waiting.get(place) ?? [];
    const reached = ahead.splice(0, ahead.findLastIndex(({ offset }) => offset <= message.offset) + 1);
    if (begun.has(place)) await settle(reached);
    begun.add(place);
    await write(message);
  }
  await settle([...begun].flatMap((place) => waiting.get(place) ?? []));

  // Any other bookmark has no record before it.
  const move: Move = (bookmark) => moved.get(keyOf(bookmark)) ?? 0;
  const namespaces = { from: archive.manifest.namespace, to: cluster.connection.namespace };
  for await (const message of archive.messages('state'))
    await write(withMovedBookmarks(message, namespaces, move));
  await commit();
  return move;
}

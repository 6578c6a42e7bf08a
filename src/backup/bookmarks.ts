/** The offsets that a site's state mentions: the stages' positions, the layout's starts and the gateway's checkpoint. */
import { CHECKPOINTS, checkpointIn, checkpointValue } from '../gateway/kafka/checkpoint.ts';
import { encodeRecord } from '../runtime/codec.ts';
import { placeNamed, placeOf } from '../runtime/kafka/cluster.ts';
import { LAYOUT_TOPIC, layoutEntry, layoutIn } from '../runtime/kafka/layout.ts';
import { positionEntry, positionIn, positionKey } from '../runtime/kafka/position.ts';
import { changelogOf } from '../runtime/kafka/topics.ts';
import type { Offsets } from '../views/log/log.ts';
import type { SavedMessage } from './archive.ts';

/** Where some reader goes on. */
export interface Bookmark {
  /** Without the namespace. */
  readonly topic: string;
  readonly partition: number;
  readonly offset: number;
}

/** Gives a bookmark's offset in the restored topic. */
export type Move = (bookmark: Bookmark) => number;

/** The namespace that a backup was taken from, and the one that it goes to. */
export interface Namespaces {
  readonly from: string;
  readonly to: string;
}

/** A message of a compacted topic, with every offset in it moved. */
export function withMovedBookmarks(message: SavedMessage, namespaces: Namespaces, move: Move): SavedMessage {
  const { topic, partition, key } = message;
  const read = { ...message, size: 0 };
  if (topic === CHECKPOINTS.name) {
    const checkpoint = checkpointIn(read);
    const offsets = movedOffsets(checkpoint.offsets, namespaces, move);
    return { ...message, value: checkpointValue({ ...checkpoint, offsets }) };
  }
  if (topic === LAYOUT_TOPIC.name) {
    const layout = layoutIn(read);
    const placements = layout.placements.map((placement) => ({
      ...placement,
      starts: placement.starts.map((offset, partition) =>
        move({ topic: placement.reads, partition, offset }),
      ),
    }));
    return { ...message, value: encodeRecord(layoutEntry({ ...layout, placements })) };
  }
  if (topic.startsWith(changelogOf('')) && key?.startsWith(positionKey(''))) {
    const moveTo = (offset: number): number =>
      move({ topic: key.slice(positionKey('').length), partition, offset });
    const position = positionIn(read);
    const ahead = Object.fromEntries(
      Object.entries(position.ahead).map(([name, offset]) => [name, moveTo(offset)]),
    );
    return {
      ...message,
      value: encodeRecord(positionEntry({ ...position, offset: moveTo(position.offset), ahead })),
    };
  }
  return message;
}

/** A view's offsets, which go by the full names of topics. */
export function movedOffsets(offsets: Offsets, { from, to }: Namespaces, move: Move): Offsets {
  return new Map(
    offsets.entries().map(([name, offset]) => {
      const { topic: full, partition } = placeNamed(name);
      const topic = full.slice(from.length + 1);
      return [placeOf({ topic: `${to}.${topic}`, partition }), move({ topic, partition, offset })];
    }),
  );
}

/** All that `withMovedBookmarks` and `movedOffsets` will ask about. */
export function bookmarksIn(state: readonly SavedMessage[], offsets: Offsets, namespace: string): Bookmark[] {
  const bookmarks: Bookmark[] = [];
  const note: Move = (bookmark) => bookmarks.push(bookmark);
  const namespaces = { from: namespace, to: namespace };
  for (const message of state) withMovedBookmarks(message, namespaces, note);
  movedOffsets(offsets, namespaces, note);
  return bookmarks;
}

/** How far a flow has read a partition. It is saved in the changelog with the state, because Kafka expires a group's offsets. */
import type { ChangelogEntry } from '../../records/generated.ts';
import { type Changelog, changelogKey, jsonEntry, readJsonEntry } from './changelog.ts';
import type { Rd } from './client.ts';
import type { Placement } from './layout.ts';

const VERSION = 1;

export interface Position {
  /** The next offset to read. */
  readonly offset: number;
  /** Operators that have read further, as after a move between stages, and the next offset for each. */
  readonly ahead: Readonly<Record<string, number>>;
  /** The number of the layout that the flow followed. */
  readonly layout: number;
}

/** No operator can have this name. */
export function positionKey(topic: string): string {
  return changelogKey({ operator: '#position', key: topic });
}

export function positionEntry(position: Position): ChangelogEntry {
  return jsonEntry(position, VERSION);
}

export function positionIn(message: Rd.Message): Position {
  return readJsonEntry(message, VERSION);
}

export function savedPosition(topic: string, changelog?: Changelog): Position {
  const message = changelog?.get(positionKey(topic));
  return message ? positionIn(message) : { offset: 0, ahead: {}, layout: 0 };
}

/** An operator's next offset. Workers of Crackle 0.1.0 move only the group's offset, so that counts if it is further. */
export function nextOffset(
  { name, starts, since, isMoved }: Placement,
  partition: number,
  saved: Position,
  groupOffset = 0,
): number {
  // A position that was saved later has taken the start into account.
  const start = since > saved.layout ? (starts[partition] ?? 0) : undefined;
  if (isMoved && start !== undefined) return start;
  const own = Object.hasOwn(saved.ahead, name) ? saved.ahead[name] : 0;
  return Math.max(start ?? 0, own, saved.offset, groupOffset);
}

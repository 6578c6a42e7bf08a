/** A stage's changelog: its operators' state as messages, and back. */
import { CrackleError, messageOf } from '../../errors.ts';
import type { ChangelogEntry } from '../../records/generated.ts';
import { decodeRecord } from '../codec.ts';
import type { SavedState } from '../state-store.ts';
import type { Task } from '../task.ts';
import type { Rd } from './client.ts';
import { type Cluster, placeOf } from './cluster.ts';
import { readRanges } from './read-topic.ts';
import { changelogOf } from './topics.ts';

/** One partition of a changelog: the last message under each key. One without a value has deleted its key. */
export type Changelog = ReadonlyMap<string, Rd.Message>;

export function changelogEntry({ version, value }: SavedState): ChangelogEntry | null {
  return value && { kind: 'changelog', version, state: value };
}

/** An operator's name has no space in it. */
export function changelogKey({ operator, key }: Pick<SavedState, 'operator' | 'key'>): string {
  return `${operator} ${key}`;
}

/** The name of the copy of its earlier flow's shared store, which an operator brings when it moves. */
export function broughtStore(operator: string): string {
  return `#brought-by-${operator}`;
}

/** These partitions of a stage's changelog, by their numbers. */
export async function readChangelog(
  cluster: Cluster,
  stageName: string,
  partitions: readonly number[],
): Promise<Map<number, Changelog>> {
  const topic = cluster.named(changelogOf(stageName));
  const latest = new Map(partitions.map((partition) => [partition, new Map<string, Rd.Message>()]));
  const places = [...latest.keys()].map((partition) => ({ topic, partition }));
  // Reading up to the last message written, and not the last one committed, waits out open transactions.
  for await (const messages of readRanges(cluster, await cluster.ranges(places, 'written'))) {
    for (const message of messages) latest.get(message.partition)?.set(String(message.key), message);
  }
  return latest;
}

/** The messages of one store, each with its key in that store. */
function messagesOf(store: string, changelog?: Changelog): [key: string, message: Rd.Message][] {
  const prefix = changelogKey({ operator: store, key: '' });
  return [...(changelog ?? [])]
    .filter(([key]) => key.startsWith(prefix))
    .map(([key, message]) => [key.slice(prefix.length), message]);
}

/** The messages, by their keys, that make a store equal to another. */
export function copyOfStore(
  from: string,
  source: Changelog | undefined,
  to: string,
  target?: Changelog,
): Changelog {
  const deletions = messagesOf(to, target).map(
    ([key, message]) => [key, { ...message, value: null }] as const,
  );
  return new Map(
    [...deletions, ...messagesOf(from, source)].map(([key, message]) => [
      changelogKey({ operator: to, key }),
      message,
    ]),
  );
}

/** When a store last changed, or 0. */
export function lastSavedMs(store: string, changelog?: Changelog): number {
  return messagesOf(store, changelog).reduce(
    (lastMs, [, { timestamp = 0 }]) => Math.max(lastMs, timestamp),
    0,
  );
}

/** Fills a new task. The state of an operator that is gone stays in the changelog unread. */
export function restoreState(task: Task, changelog?: Changelog): void {
  for (const operator of task.storeNames) {
    for (const [key, message] of messagesOf(operator, changelog)) {
      if (message.value === null) continue;
      readEntry(message, ({ version, state }) => task.restore({ operator, key, version, value: state }));
    }
  }
}

/** A value of the runner's own, as JSON. */
export function jsonEntry(value: unknown, version: number): ChangelogEntry {
  return { kind: 'changelog', version, state: Buffer.from(JSON.stringify(value)) };
}

export function readJsonEntry<Value>(message: Rd.Message, knownVersion: number): Value {
  return readEntry(message, ({ version, state }) => {
    if (version > knownVersion) throw new Error('A later version of Crackle wrote it. Update this one.');
    return JSON.parse(state.toString());
  });
}

function readEntry<Value>(message: Rd.Message, read: (entry: ChangelogEntry) => Value): Value {
  try {
    const entry = decodeRecord(message.value ?? Buffer.alloc(0));
    if (entry.kind !== 'changelog') throw new Error(`It is a ${entry.kind} record.`);
    return read(entry);
  } catch (cause) {
    const where = `${placeOf(message)} offset ${message.offset}`;
    throw new CrackleError('record', `Cannot restore from ${where}. ${messageOf(cause)}`, { cause });
  }
}

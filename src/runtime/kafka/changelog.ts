/** Operators' state as messages, and back. */
import { CrackleError, messageOf } from '../../errors.ts';
import type { ChangelogEntry } from '../../records/generated.ts';
import { decodeRecord } from '../codec.ts';
import type { SavedState } from '../state-store.ts';
import type { Task } from '../task.ts';
import type { Rd } from './client.ts';
import { type Cluster, placeOf } from './cluster.ts';
import { readRanges } from './read-topic.ts';
import { changelogOf } from './topics.ts';

export function changelogEntry({ version, value }: SavedState): ChangelogEntry | null {
  return value && { kind: 'changelog', version, state: value };
}

/** An operator's name has no space in it. */
export function changelogKey({ operator, key }: Pick<SavedState, 'operator' | 'key'>): string {
  return `${operator} ${key}`;
}

/** Fills a stage's new tasks from its changelog. The state of an operator that is gone stays there unread. */
export async function restoreState(
  cluster: Cluster,
  stageName: string,
  tasks: readonly { task: Task; partition: number }[],
): Promise<void> {
  const topic = cluster.named(changelogOf(stageName));
  const latest = new Map(tasks.map(({ partition }) => [partition, new Map<string, Rd.Message>()]));
  const places = [...latest.keys()].map((partition) => ({ topic, partition }));
  // Reading up to the last message written, and not the last one committed, waits out open transactions.
  for await (const messages of readRanges(cluster, await cluster.ranges(places, 'written'))) {
    for (const message of messages) latest.get(message.partition)?.set(String(message.key), message);
  }
  for (const { task, partition } of tasks) {
    for (const operator of task.storeNames) {
      const prefix = changelogKey({ operator, key: '' });
      for (const [key, message] of latest.get(partition) ?? []) {
        if (key.startsWith(prefix)) restoreOne(task, operator, key.slice(prefix.length), message);
      }
    }
  }
}

function restoreOne(task: Task, operator: string, key: string, message: Rd.Message): void {
  if (message.value === null) return;
  try {
    const entry = decodeRecord(message.value);
    if (entry.kind !== 'changelog') throw new Error(`It is a ${entry.kind} record.`);
    task.restore({ operator, key, version: entry.version, value: entry.state });
  } catch (cause) {
    const where = `${placeOf(message)} offset ${message.offset}`;
    throw new CrackleError('record', `Cannot restore from ${where}. ${messageOf(cause)}`, { cause });
  }
}

/** Operators' state as messages, and back. */
import { CrackleError, messageOf } from '../../errors.ts';
import type { ChangelogEntry } from '../../records/generated.ts';
import { decodeRecord } from '../codec.ts';
import type { SavedState } from '../state-store.ts';
import type { Task } from '../task.ts';
import { nodesOf } from '../topology.ts';
import type { Rd } from './client.ts';
import { type Cluster, placeOf } from './cluster.ts';
import { readRanges } from './read-topic.ts';
import { changelogOf, keepsState } from './topics.ts';

export function changelogEntry({ version, value }: SavedState): ChangelogEntry | null {
  return value && { kind: 'changelog', version, state: value };
}

/** Fills new tasks from the changelogs of their partitions. */
export async function restoreState(
  cluster: Cluster,
  tasks: readonly { task: Task; partition: number }[],
): Promise<void> {
  const logs = tasks.flatMap(({ task, partition }) =>
    nodesOf(task.flow)
      .filter(keepsState)
      .map((node) => ({ topic: cluster.named(changelogOf(node)), partition, task, operator: node.name })),
  );
  // Reading up to the last message written, and not the last one committed, waits out open transactions.
  const ranges = await cluster.ranges(logs, 'written');
  const latest = new Map(logs.map((log) => [placeOf(log), new Map<string, Rd.Message>()]));
  for await (const messages of readRanges(cluster, ranges)) {
    for (const message of messages) latest.get(placeOf(message))?.set(String(message.key), message);
  }
  for (const { task, operator, ...log } of logs) {
    for (const [key, { value, offset }] of latest.get(placeOf(log)) ?? []) {
      if (value === null) continue;
      try {
        const entry = decodeRecord(value);
        if (entry.kind !== 'changelog') throw new Error(`It is a ${entry.kind} record.`);
        task.restore({ operator, key, version: entry.version, value: entry.state });
      } catch (cause) {
        const where = `${placeOf(log)} offset ${offset}`;
        throw new CrackleError('record', `Cannot restore from ${where}. ${messageOf(cause)}`, { cause });
      }
    }
  }
}

import { randomUUID } from 'node:crypto';
import { COMMAND_TOPICS } from '../../records/commands.ts';
import type { Command, Condition } from '../../records/generated.ts';
import { encodeRecord } from '../codec.ts';
import type { Cluster } from './cluster.ts';
import { partitionOf } from './partitioner.ts';
import { Transactions } from './transactions.ts';

/** Readers of these partitions wait this long for a writer that has died. */
const TRANSACTION_MS = 5000;

/** Writes commands, and any conditions that go with them: all or none, so that no asset is silenced unseen. */
export async function commitCommands(
  cluster: Cluster,
  partitions: number,
  records: readonly (Command | Condition)[],
): Promise<void> {
  const messages = records.flatMap((record) =>
    (record.kind === 'command' ? COMMAND_TOPICS[record.action] : ['conditions']).map((topic) => ({
      topic: cluster.named(topic),
      partition: partitionOf(record.asset, partitions),
      key: record.asset,
      value: encodeRecord(record),
    })),
  );
  const id = cluster.named(`command.${randomUUID()}`);
  const transactions = await Transactions.open(cluster, id, TRANSACTION_MS, new AbortController().signal);
  try {
    await transactions.commit(messages);
  } finally {
    await transactions.close();
  }
}

/** `crackle restore`: fills an empty namespace and an empty history folder from a backup. */
import { existsSync, mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Archive, BACKUP_EXTENSION } from '../backup/archive.ts';
import { type Move, movedOffsets } from '../backup/bookmarks.ts';
import { openUntrimmed } from '../backup/history-copy.ts';
import { putTopics } from '../backup/put-topics.ts';
import { CrackleError } from '../errors.ts';
import { defaultHistoryFolder } from '../gateway/kafka/history-follower.ts';
import type { Reporter } from '../reporter.ts';
import type { Connection } from '../runtime/kafka/client.ts';
import { type Cluster, partitionsOf, withCluster } from '../runtime/kafka/cluster.ts';
import { isHalfRestored, ownTopics, RESTORE_BEGUN, RESTORE_DONE } from '../runtime/kafka/own-topics.ts';
import { createMarker, createMissingTopics, deleteTopics } from '../runtime/kafka/topics.ts';
import { Transactions } from '../runtime/kafka/transactions.ts';
import { HISTORY_FILES } from '../views/history/history.ts';

const TRANSACTION_MS = 60_000;
/** Marks a folder as the work of a restore that is not done, which the next attempt may empty. */
const UNFINISHED = 'unfinished-restore';

interface RestoreJob extends Connection {
  /** The file, or a folder that has just one. */
  readonly backup: string;
  /** The gateway's folder, if it is not the default. */
  readonly data?: string;
  readonly reporter: Reporter;
}

export async function restore(job: RestoreJob): Promise<{ from: string; takenAt: string; data?: string }> {
  using archive = await Archive.open(fileOf(job.backup), job.reporter);
  const { namespace: from, takenAt, topics, partitions } = archive.manifest;
  return await withCluster(job, async (cluster) => {
    await using opened = new AsyncDisposableStack();
    const isRepeat = isHalfRestored(cluster, (await cluster.describe()).partitions);
    if (job.data !== undefined) refuseUsedFolder(job.data, isRepeat);
    if (!isRepeat) await refuseUsedNamespace(cluster, partitions);
    // This also shuts out an earlier attempt that is still running.
    const transactions = opened.adopt(
      await Transactions.open(
        cluster,
        cluster.named('restore'),
        TRANSACTION_MS,
        new AbortController().signal,
      ),
      async (one) => void (await one.close()),
    );
    if (isRepeat) await undo(cluster, job);

    await createMarker(cluster, RESTORE_BEGUN);
    await createMissingTopics(cluster, topics, partitions);
    const move = await putTopics(cluster, transactions, archive);
    const data = archive.hasHistory ? (job.data ?? (await defaultHistoryFolder(cluster))) : undefined;
    if (data !== undefined) await putHistory(cluster, archive, data, move);
    await createMarker(cluster, RESTORE_DONE);
    if (data !== undefined) rmSync(join(data, UNFINISHED));
    return { from, takenAt, data };
  });
}

function fileOf(path: string): string {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) throw new CrackleError('input', `There is no backup ${path}.`);
  if (!stats.isDirectory()) return path;
  const names = readdirSync(path).filter((name) => name.endsWith(BACKUP_EXTENSION) && !name.startsWith('.'));
  if (names.length === 1) return join(path, names[0]);
  const advice =
    names.length > 0 ? ` Give one of them, such as ${join(path, names.sort()[names.length - 1])}.` : '';
  throw new CrackleError('input', `${path} has ${names.length} backups.${advice}`);
}

function refuseUsedFolder(data: string, isRepeat: boolean): void {
  if (!existsSync(data) || (isRepeat && existsSync(join(data, UNFINISHED)))) return;
  // A file system of its own has this from the start.
  if (readdirSync(data).some((name) => name !== 'lost+found'))
    throw new CrackleError(
      'usage',
      `${data} is not empty. A restore replaces nothing: choose another --data.`,
    );
}

/** Topics that were made ahead, as on a managed cluster, are welcome while nothing was ever written to them. */
async function refuseUsedNamespace(cluster: Cluster, wanted: number): Promise<void> {
  const { partitions } = await cluster.describe();
  const places = ownTopics(cluster, partitions)
    .map((name) => cluster.named(name))
    .flatMap((topic) => partitionsOf(topic, partitions.get(topic) ?? 0));
  const used = (await cluster.ranges(places, 'written')).find(({ end }) => end > 0);
  const misfit = places.find(({ topic }) => partitions.get(topic) !== wanted);
  const problem =
    (used && `${used.topic} has records`) ??
    (misfit && `${misfit.topic} does not have the backup's ${wanted} partitions`) ??
    (partitions.has(cluster.named(RESTORE_DONE)) && 'it was restored before');
  if (!problem) return;
  throw new CrackleError(
    'usage',
    `The namespace ${cluster.connection.namespace} is not empty: ${problem}. A restore replaces nothing: choose another --namespace.`,
  );
}

/** Removes what an interrupted restore has written. Nothing else could write there since. */
async function undo(cluster: Cluster, { data, reporter }: RestoreJob): Promise<void> {
  reporter.info('An earlier restore did not finish. Beginning again.');
  const { partitions } = await cluster.describe();
  const folder = data ?? (partitions.has(cluster.named('events')) && (await defaultHistoryFolder(cluster)));
  if (folder && existsSync(join(folder, UNFINISHED))) {
    for (const name of HISTORY_FILES) rmSync(join(folder, name), { recursive: true, force: true });
  }
  await deleteTopics(cluster, ownTopics(cluster, partitions));
}

async function putHistory(cluster: Cluster, archive: Archive, data: string, move: Move): Promise<void> {
  const { namespace: from, stored } = archive.manifest;
  const { namespace } = cluster.connection;
  mkdirSync(data, { recursive: true, mode: 0o700 });
  writeFileSync(join(data, UNFINISHED), '');
  await archive.extractHistory(data);
  const topicId = await cluster.topicId(cluster.named('events'));
  const history = await openUntrimmed(data);
  try {
    history.position = {
      namespace,
      topicId,
      offsets: movedOffsets(new Map(stored), { from, to: namespace }, move),
    };
    await history.commit();
  } finally {
    await history.close();
  }
}

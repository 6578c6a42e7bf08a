/** `crackle backup`: a site's state, alarms and history as one file, while all goes on running. */
import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { BACKUP_EXTENSION, writeArchive } from '../backup/archive.ts';
import { copyHistory } from '../backup/history-copy.ts';
import { takeTopics } from '../backup/take-topics.ts';
import { CrackleError } from '../errors.ts';
import { defaultHistoryFolder } from '../gateway/kafka/history-follower.ts';
import type { Reporter } from '../reporter.ts';
import type { Connection } from '../runtime/kafka/client.ts';
import { type Cluster, withCluster } from '../runtime/kafka/cluster.ts';
import { committedRanges } from '../runtime/kafka/read-topic.ts';
import { writeWhole } from '../storage/whole-output.ts';
import { DATABASE_FILE } from '../views/history/history.ts';

interface BackupJob extends Connection {
  /** The gateway's folder, if it is not the default. */
  readonly data?: string;
  /** A file, or a folder that exists, in which the file is named by the namespace and the time. */
  readonly out: string;
  readonly force?: boolean;
  readonly lean?: boolean;
  readonly reporter: Reporter;
}

export async function backUp(job: BackupJob): Promise<{ path: string; bytes: number; data?: string }> {
  const { namespace, out } = job;
  const name = `${namespace}-${new Date().toISOString().replace(/[-:]|\.\d+/g, '')}${BACKUP_EXTENSION}`;
  const isFolder = out.endsWith('/') || statSync(out, { throwIfNoEntry: false })?.isDirectory();
  const path = isFolder ? join(out, name) : out;
  const data = await writeWhole(path, job, (draft) =>
    withCluster(job, async (cluster) => {
      const data = await historyFolderOf(cluster, job);
      // The history comes first, so that it holds nothing that the workers will make again after a restore.
      using copy = data === undefined ? undefined : await copyHistory(data);
      const position = copy?.position;
      if (position && position.namespace !== namespace)
        throw new CrackleError(
          'usage',
          `${data} has the history of ${position.namespace}. Choose another --data.`,
        );
      const isOfTheseTopics = position?.topicId === (await cluster.topicId(cluster.named('events')));
      const stored = isOfTheseTopics ? position.offsets : new Map();
      await writeArchive(draft, {
        ...(await takeTopics(cluster, { ...job, stored })),
        history: copy?.folder,
      });
      return data;
    }),
  );
  return { path, bytes: statSync(path).size, data };
}

async function historyFolderOf(cluster: Cluster, { data, reporter }: BackupJob): Promise<string | undefined> {
  // Says so if there is no such namespace.
  await committedRanges(cluster, 'events');
  const folder = data ?? (await defaultHistoryFolder(cluster));
  if (existsSync(join(folder, DATABASE_FILE))) return folder;
  if (data !== undefined)
    throw new CrackleError('usage', `There is no history in ${data}. Give the gateway's --data.`);
  reporter.warn(
    `There is no history in ${folder}, so the backup has only the events and results that Kafka still keeps. ` +
      'If a gateway keeps one, run this on its machine, with its --data.',
  );
  return undefined;
}

/** A gateway either holds its namespace's lease or stands by for it. Each turn begins afresh, from the latest checkpoint. */
import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Reporter } from '../../reporter.ts';
import { isClientError } from '../../runtime/kafka/client.ts';
import type { Cluster } from '../../runtime/kafka/cluster.ts';
import { type Holder, Lease, untilHolderIsGone } from './lease.ts';

const ID_FILE = 'gateway-id';
const RETRY_MS = 1000;

export interface Turn {
  /** Absent while it stands by for the gateway on `holderHost`. */
  readonly lease?: Lease;
  readonly holderHost?: string;
  /** Aborts when the turn is over. */
  readonly signal: AbortSignal;
}

/** Runs until the signal aborts. This process must have the folder to itself. */
export async function takeTurns(
  cluster: Cluster,
  folder: string,
  reporter: Reporter,
  signal: AbortSignal,
  serve: (turn: Turn) => Promise<void>,
): Promise<void> {
  const folderId = idOf(folder);
  // Whoever had this folder before is dead, so a restart waits for nobody.
  let isGone = (holder: Holder): boolean => holder.folder === folderId;
  for (let isFirst = true; !signal.aborted; isFirst = false) {
    try {
      const taken = await Lease.take(cluster, folderId, reporter, isGone);
      isGone = () => false;
      if (taken instanceof Lease) {
        await serve({ lease: taken, signal: AbortSignal.any([signal, taken.lost]) }).finally(() =>
          taken.release(),
        );
        if (taken.lost.aborted) reporter.warn('Another gateway has taken over while this one was away.');
      } else {
        const silent = await standBy(cluster, taken, signal, serve);
        isGone = (holder) => isDeepStrictEqual(holder, silent);
      }
    } catch (error) {
      // One that has been running rides out an outage, also between two turns.
      if (isFirst || !isClientError(error)) throw error;
      reporter.warn(`Kafka: ${error.message}. Trying again.`);
      await sleep(RETRY_MS, undefined, { signal });
    }
  }
}

async function standBy(
  cluster: Cluster,
  holder: Holder,
  signal: AbortSignal,
  serve: (turn: Turn) => Promise<void>,
): Promise<Holder | undefined> {
  const over = new AbortController();
  const turn = { holderHost: holder.host, signal: AbortSignal.any([signal, over.signal]) };
  const watching = untilHolderIsGone(cluster, turn.signal);
  const end = (): void => over.abort();
  const ended = watching.then(end, end);
  await serve(turn).finally(() => {
    end();
    return ended;
  });
  return watching;
}

/** A copy of a folder gets another id, as its file has another inode. */
function idOf(folder: string): string {
  const path = join(folder, ID_FILE);
  try {
    if (!existsSync(path) || statSync(path).size === 0) writeFileSync(path, randomUUID());
    return `${readFileSync(path, 'utf8')} ${statSync(path).ino}`;
  } catch {
    // The history reports a disk that fails, and alarms are served all the same.
    return randomUUID();
  }
}

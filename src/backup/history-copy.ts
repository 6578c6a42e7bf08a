/**
 * A copy of the history, whether or not a gateway has it open. Only the process that has can copy it, so a backup
 * asks for one by making a folder under `copies`, which the gateway fills.
 */
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
} from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { CrackleError, messageOf } from '../errors.ts';
import {
  HISTORY_FILES,
  History,
  HistoryInUse,
  type HistorySource,
  type Position,
} from '../views/history/history.ts';

const COPIES = 'copies';
const [DRAFT, READY, FAILURE] = ['draft', 'ready', 'failure'];
const LOOK_MS = 250;
const ANSWER_MS = 60_000;
/** A copy this old was left by a backup that was killed. */
const ABANDONED_MS = 12 * 3_600_000;

export interface HistoryCopy extends Disposable {
  readonly folder: string;
  readonly position: Position | null;
}

/** Whatever the gateway's budget for waveforms is, none is dropped here. */
export function openUntrimmed(folder: string): Promise<History> {
  return History.open(folder, { waveformBytes: Number.POSITIVE_INFINITY });
}

export async function copyHistory(data: string): Promise<HistoryCopy> {
  mkdirSync(join(data, COPIES), { recursive: true });
  for (const old of requestsIn(data))
    if (Date.now() - statSync(old).mtimeMs > ABANDONED_MS) rmSync(old, { recursive: true });
  const request = mkdtempSync(join(data, COPIES, 'backup-'));
  const discard = (): void => {
    process.off('exit', discard);
    rmSync(request, { recursive: true, force: true, maxRetries: 3 });
  };
  process.once('exit', discard);
  try {
    await untilAnswered(data, request);
    const folder = join(request, READY);
    // Opening it also shows that it is sound.
    const copy = await openUntrimmed(folder);
    await copy.close();
    for (const name of readdirSync(folder).filter((one) => !HISTORY_FILES.includes(one)))
      rmSync(join(folder, name), { recursive: true });
    return { folder, position: copy.position, [Symbol.dispose]: discard };
  } catch (error) {
    discard();
    throw error;
  }
}

/** The gateway's part, until the signal aborts. */
export async function answerCopyRequests(
  data: string,
  source: HistorySource,
  signal: AbortSignal,
): Promise<void> {
  while (!signal.aborted) {
    // A folder that cannot be read or written is the backup's to report, and must not stop the gateway.
    await answerAll(data, source).catch(() => {});
    await sleep(LOOK_MS, undefined, { signal }).catch(() => {});
  }
}

async function answerAll(data: string, source: HistorySource): Promise<void> {
  for (const request of requestsIn(data).filter((one) => !isAnswered(one)))
    await answer(request, async () => (await source.ready()).history);
}

async function answer(request: string, open: () => Promise<History>): Promise<void> {
  const draft = join(request, DRAFT);
  try {
    await rm(draft, { recursive: true, force: true });
    mkdirSync(draft);
    await (await open()).copyTo(draft);
    renameSync(draft, join(request, READY));
  } catch (error) {
    // A full disk must not stay full.
    await rm(draft, { recursive: true, force: true });
    await writeFile(join(request, FAILURE), messageOf(error));
  }
}

/** Answers the request itself as soon as no gateway has the history open. */
async function untilAnswered(data: string, request: string): Promise<void> {
  for (const startMs = performance.now(); !isAnswered(request); ) {
    try {
      const history = await openUntrimmed(data);
      if (!isAnswered(request)) await answer(request, async () => history);
      await history.close();
    } catch (error) {
      if (!(error instanceof HistoryInUse)) throw error;
      if (performance.now() - startMs > ANSWER_MS && readdirSync(request).length === 0) {
        throw new CrackleError(
          'output',
          `The gateway that uses ${data} has not begun a copy in ${ANSWER_MS / 1000} s. Run the backup as its user.`,
        );
      }
      await sleep(LOOK_MS);
    }
  }
  const failure = join(request, FAILURE);
  if (existsSync(failure))
    throw new CrackleError('output', `Cannot copy the history in ${data}: ${readFileSync(failure, 'utf8')}`);
}

function requestsIn(data: string): string[] {
  const folder = join(data, COPIES);
  return existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [];
}

function isAnswered(request: string): boolean {
  return [READY, FAILURE].some((name) => existsSync(join(request, name)));
}

/** A stage has one way to recover: it drops all that it holds, and starts again from what is committed. */
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { isAbort } from '../../errors.ts';
import type { DeadLetter } from '../../records/generated.ts';
import type { Reporter } from '../../reporter.ts';
import { isClientError, isError } from './client.ts';
import { placeOf } from './cluster.ts';
import { Membership } from './membership.ts';
import { OperatorFailure, Quarantine } from './quarantine.ts';
import { StageSession, type StageSetting } from './stage-session.ts';
import { Transactions } from './transactions.ts';

/** A dead worker's open transaction holds its successor back for this long. */
const TRANSACTION_MS = 5000;
const LONGEST_TRANSACTION_MS = 60_000;
const RESTART_PAUSE_MS = 500;
/** How long the last commit may take once the worker is told to stop. */
const LAST_COMMIT_MS = 2000;
const DEAD_LETTER_WARNING_MS = 10_000;

export type StageOptions = Omit<StageSetting, 'quarantine' | 'onAssigned' | 'onCommitted'> & {
  readonly reporter: Reporter;
};

/** Runs a stage until the signal aborts. It rejects only for what starting again cannot mend. */
export async function runStage(options: StageOptions): Promise<void> {
  const { cluster, stage, metrics, reporter, signal } = options;
  const group = cluster.named(stage.name);
  const topics = stage.flows.map(({ topic }) => cluster.named(topic));
  // The same in every session, so that each one aborts at once what the last left open.
  const transactionalId = `${group}.${randomUUID()}`;
  const giveUp = new AbortController();
  signal.addEventListener('abort', () => setTimeout(() => giveUp.abort(), LAST_COMMIT_MS).unref());
  const warnOf = deadLetterWarnings(reporter);
  let failures = 0;
  let lastComplaint = '';

  const setting: StageSetting = {
    ...options,
    quarantine: new Quarantine(),
    onAssigned(partitions) {
      const share = partitions.length > 0 ? `on partitions ${partitions.join(', ')}` : 'as a standby';
      reporter.info(`Stage ${stage.name} is running ${share}.`);
      lastComplaint = '';
    },
    onCommitted({ deadLetters }) {
      failures = 0;
      deadLetters.forEach(warnOf);
    },
  };

  async function liveOnce(): Promise<void> {
    // A slow link or a crowded machine gets more time, so that the same batch cannot fail for ever.
    const timeoutMs = Math.min(TRANSACTION_MS * 2 ** Math.max(0, failures - 1), LONGEST_TRANSACTION_MS);
    const transactions = await Transactions.open(cluster, transactionalId, timeoutMs, giveUp.signal);
    let member: Membership | undefined;
    try {
      member = await Membership.join(cluster, group, topics);
      await new StageSession(setting, member, transactions).run();
    } finally {
      await Promise.all([member?.leave(), transactions.close()]);
    }
  }

  while (!signal.aborted) {
    try {
      await liveOnce();
    } catch (error) {
      if (signal.aborted && (isClientError(error) || isAbort(error))) return;
      if (isClientError(error) && !isForbidden(error)) failures++;
      else if (!(error instanceof OperatorFailure)) throw error;
      metrics.restarted(stage.name);
      const complaint = `Stage ${stage.name} starts again from its last commit: ${error.message}.`;
      if (complaint !== lastComplaint) reporter.warn(complaint);
      lastComplaint = complaint;
      if (isClientError(error)) await sleep(RESTART_PAUSE_MS);
    }
  }
}

function isForbidden(error: unknown): boolean {
  return isError(
    error,
    'ERR_TOPIC_AUTHORIZATION_FAILED',
    'ERR_GROUP_AUTHORIZATION_FAILED',
    'ERR_CLUSTER_AUTHORIZATION_FAILED',
    'ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED',
    'ERR_INVALID_SESSION_TIMEOUT',
    'ERR_MSG_SIZE_TOO_LARGE',
  );
}

/** A faulty producer can cause thousands of dead letters a second, so the log gets one of each reason now and then. */
function deadLetterWarnings(reporter: Reporter): (letter: DeadLetter) => void {
  const quietUntilMs = new Map<string, number>();
  return (letter) => {
    if (performance.now() < (quietUntilMs.get(letter.reason) ?? 0)) return;
    quietUntilMs.set(letter.reason, performance.now() + DEAD_LETTER_WARNING_MS);
    reporter.warn(
      `${placeOf(letter)} offset ${letter.offset}: ${letter.message} See the dead-letters topic.`,
    );
  };
}

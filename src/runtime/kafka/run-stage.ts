/** A stage has one way to recover: it drops all that it holds, and starts again from what is committed. */
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { isAbort } from '../../errors.ts';
import type { DeadLetter } from '../../records/generated.ts';
import type { Reporter } from '../../reporter.ts';
import { nodesOf, type Stage } from '../topology.ts';
import { isClientError } from './client.ts';
import { placeOf } from './cluster.ts';
import { isForbidden } from './forbidden.ts';
import { type Layout, misplaced, runnablePart } from './layout.ts';
import type { LayoutEditor } from './layout-editor.ts';
import { Membership } from './membership.ts';
import { OperatorFailure, Quarantine } from './quarantine.ts';
import { StageSession, type StageSetting } from './stage-session.ts';
import { TransactionTimeout } from './transaction-timeout.ts';
import { Transactions } from './transactions.ts';

const RESTART_PAUSE_MS = 500;
/** How long the last commit may take once the worker is told to stop. */
const LAST_COMMIT_MS = 2000;
/** How often a stage that waits for operators looks whether their earlier workers have stopped. */
const LAYOUT_CHECK_MS = 1000;
const DEAD_LETTER_WARNING_MS = 10_000;

export type StageOptions = Omit<
  StageSetting,
  'quarantine' | 'timeout' | 'checkLayout' | 'onAssigned' | 'onCommitted'
> & {
  readonly layouts: LayoutEditor;
  readonly reporter: Reporter;
};

/** Runs a stage until the signal aborts. It rejects only for what starting again cannot mend. */
export async function runStage(options: StageOptions): Promise<void> {
  const { cluster, stage, layouts, metrics, reporter, signal } = options;
  const group = cluster.named(stage.name);
  // The same in every session, so that each one aborts at once what the last left open.
  const transactionalId = `${group}.${randomUUID()}`;
  const giveUp = new AbortController();
  signal.addEventListener('abort', () => setTimeout(() => giveUp.abort(), LAST_COMMIT_MS).unref());
  const warnOf = deadLetterWarnings(reporter);
  const timeout = new TransactionTimeout();
  let lastComplaint = '';

  const setting: Omit<StageSetting, 'checkLayout'> = {
    ...options,
    quarantine: new Quarantine(),
    timeout,
    onAssigned(partitions) {
      const share = partitions.length > 0 ? `on partitions ${partitions.join(', ')}` : 'as a standby';
      reporter.info(`Stage ${stage.name} is running ${share}.`);
      lastComplaint = '';
    },
    onCommitted({ deadLetters }) {
      deadLetters.forEach(warnOf);
    },
  };

  /** Runs as much of the stage as the layout allows, until that changes. */
  async function liveOnce(): Promise<void> {
    const layout = await layouts.settle();
    const part = runnablePart(stage, layouts.topology, layout);
    const over = new AbortController();
    const check = (latest: Layout): Layout => {
      const now = runnablePart(stage, layouts.topology, latest);
      if (String(operatorsOf(now)) !== String(operatorsOf(part))) over.abort();
      return latest;
    };
    const end = (): void => over.abort();
    const live = (): Promise<void> =>
      work({ ...setting, stage: part, signal: over.signal, checkLayout: () => layouts.read().then(check) });
    const watch = async (): Promise<void> => {
      while (!over.signal.aborted) {
        check(await layouts.settle());
        await sleep(LAYOUT_CHECK_MS);
      }
    };

    const lacks = operatorsOf(part).length < operatorsOf(stage).length;
    if (lacks) reporter.info(waitingFor(layout));
    // A rolling update stops the earlier workers only once this one is ready.
    if (part.flows.length === 0) metrics.assigned(stage.name, () => []);
    signal.addEventListener('abort', end);
    if (signal.aborted) end();
    const jobs = [...(part.flows.length > 0 ? [live()] : []), ...(lacks ? [watch()] : [])];
    await Promise.allSettled(jobs.map((job) => job.finally(end)));
    signal.removeEventListener('abort', end);
    metrics.released(stage.name);
    await Promise.all(jobs);
  }

  function waitingFor(layout: Layout): string {
    const awaited = misplaced(layouts.topology, layout).filter(
      ({ name, stage: from }) => from === stage.name || operatorsOf(stage).includes(name),
    );
    const stages = [...new Set(awaited.map((placement) => placement.stage))];
    return (
      `Stage ${stage.name} waits for the earlier workers of ${stages.join(', ')} to stop, ` +
      `as this topology moves ${awaited.map(({ name }) => name).join(', ')}.`
    );
  }

  async function work(session: StageSetting): Promise<void> {
    const topics = session.stage.flows.map(({ topic }) => cluster.named(topic));
    const transactions = await Transactions.open(cluster, transactionalId, timeout.ms, giveUp.signal);
    let member: Membership | undefined;
    try {
      member = await Membership.join(cluster, group, topics);
      await new StageSession(session, member, transactions).run();
    } finally {
      await Promise.all([member?.leave(), transactions.close()]);
    }
  }

  while (!signal.aborted) {
    try {
      await liveOnce();
    } catch (error) {
      if (signal.aborted && (isClientError(error) || isAbort(error))) return;
      if (isClientError(error) && !isForbidden(error)) timeout.failed();
      else if (!(error instanceof OperatorFailure)) throw error;
      metrics.restarted(stage.name);
      const complaint = `Stage ${stage.name} starts again from its last commit: ${error.message}.`;
      if (complaint !== lastComplaint) reporter.warn(complaint);
      lastComplaint = complaint;
      if (isClientError(error)) await sleep(RESTART_PAUSE_MS);
    }
  }
}

function operatorsOf({ flows }: Stage): string[] {
  return flows.flatMap(nodesOf).map(({ name }) => name);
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

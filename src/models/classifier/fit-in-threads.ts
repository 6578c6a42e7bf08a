import { on } from 'node:events';
import { availableParallelism } from 'node:os';
import type { Worker } from 'node:worker_threads';
import type { Reporter } from '../../reporter.ts';
import { startNetworkWorker } from '../network/worker.ts';
import type { Assignment, Fitted } from './fit.ts';

/** The waveforms of a step just taken, or the result. */
export type Report = number | Fitted;

/** Trains networks side by side, one to a core. Each has its own seed, so the number of cores changes no result. */
export async function fitInThreads(
  assignments: readonly Assignment[],
  title: string,
  reporter: Reporter,
): Promise<Fitted[]> {
  const total = assignments.reduce((sum, { rows, recipe }) => sum + rows.length * recipe.epochs, 0);
  const bar = reporter.progress(title, total);
  let done = 0;
  const fitIn = async (worker: Worker, assignment: Assignment): Promise<Fitted> => {
    worker.postMessage(assignment);
    for await (const [report] of on(worker, 'message') as AsyncIterable<Report[]>) {
      if (typeof report !== 'number') return report;
      done += report;
      bar.update(Math.min(done, total));
    }
    throw new Error('A training thread stopped.');
  };

  const results: Fitted[] = [];
  // A generator, so that a thread that fails ends it for all.
  const queue = (function* () {
    yield* assignments.entries();
  })();
  const work = async (): Promise<void> => {
    const worker = startNetworkWorker('dist/models/classifier/fit-worker.js');
    try {
      for (const [index, assignment] of queue) results[index] = await fitIn(worker, assignment);
    } finally {
      await worker.terminate();
    }
  };
  const threads = Math.min(assignments.length, availableParallelism());
  await Promise.all(Array.from({ length: threads }, work)).finally(() => bar.stop());
  return results;
}

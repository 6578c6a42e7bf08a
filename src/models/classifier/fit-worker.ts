/** The worker thread's side of `fit-in-threads.ts`. */
import { parentPort } from 'node:worker_threads';
import { parkIfExiting, uninterrupted } from '../network/worker.ts';
import { type Assignment, fit } from './fit.ts';
import type { Report } from './fit-in-threads.ts';

const report = (message: Report): void => parentPort?.postMessage(message);

parentPort?.on('message', async (assignment: Assignment) => {
  const fitted = await uninterrupted(() =>
    fit(assignment, (waveforms) => {
      parkIfExiting();
      report(waveforms);
    }),
  );
  report(fitted);
});

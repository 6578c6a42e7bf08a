/**
 * Worker threads that run networks. If the process exits while one is inside ONNX Runtime, the runtime aborts it,
 * and the exit code is lost. So a worker holds a lock while it computes, and the exit takes that lock first.
 */
import { Worker, workerData } from 'node:worker_threads';
import { packageFile } from '../../package-files.ts';
import { disableTelemetry } from './session.ts';

const [FREE, BUSY, EXITING] = [0, 1, 2];
const LONGEST_WAIT_MS = 5000;

const locks = new Set<Int32Array>();

/** Starts a worker from a built file of this package. It must use networks only inside `uninterrupted`. */
export function startNetworkWorker(file: string): Worker {
  disableTelemetry();
  const lock = new Int32Array(new SharedArrayBuffer(4));
  // The host program's flags, such as a loader or --eval, are not meant for this file.
  const worker = new Worker(packageFile(file), { execArgv: [], workerData: lock });
  if (locks.size === 0) process.prependOnceListener('exit', parkAll);
  locks.add(lock);
  return worker.once('exit', () => {
    locks.delete(lock);
    if (locks.size === 0) process.off('exit', parkAll);
  });
}

function parkAll(): void {
  for (const lock of locks) {
    if (Atomics.or(lock, 0, EXITING) === BUSY) Atomics.wait(lock, 0, BUSY | EXITING, LONGEST_WAIT_MS);
  }
}

/** In such a worker: does work that an exit waits for. Long work calls `parkIfExiting` between its steps. */
export async function uninterrupted<T>(work: () => Promise<T>): Promise<T> {
  acquire();
  try {
    return await work();
  } finally {
    release();
  }
}

export function parkIfExiting(): void {
  release();
  acquire();
}

/** Sleeps for good if the process is exiting. */
function acquire(): void {
  const lock: Int32Array = workerData;
  if (Atomics.compareExchange(lock, 0, FREE, BUSY) === EXITING) Atomics.wait(lock, 0, EXITING);
}

function release(): void {
  const lock: Int32Array = workerData;
  if (Atomics.and(lock, 0, ~BUSY) !== BUSY) Atomics.notify(lock, 0);
}

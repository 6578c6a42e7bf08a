/** ONNX Runtime blocks the thread that it runs on, so classifiers share one thread of their own and never delay an alarm. */
import type { Worker } from 'node:worker_threads';
import { startNetworkWorker } from '../network/worker.ts';
import type { Inputs } from './inference.ts';

export interface Request {
  readonly modelId: string;
  /** The ONNX file, in shared memory so that sending it costs nothing. */
  readonly network: Uint8Array<SharedArrayBuffer>;
  readonly inputs: Inputs;
}

export type Reply = { readonly logits: number[][] } | { readonly failure: string };

interface Thread {
  readonly worker: Worker;
  /** Replies come in the order of the requests. */
  readonly waiting: ((reply: Reply) => void)[];
}

let thread: Thread | undefined;

/** Starts the thread at the first request, and again if it has died. It holds the process open only while it owes a reply. */
export function askInferenceThread(request: Request): Promise<Reply> {
  thread ??= start();
  const { worker, waiting } = thread;
  return new Promise((resolve) => {
    worker.postMessage(request);
    waiting.push(resolve);
    worker.ref();
  });
}

function start(): Thread {
  const worker = startNetworkWorker('dist/models/classifier/inference-worker.js');
  const waiting: Thread['waiting'] = [];
  let failure = 'its thread stopped';
  worker.on('message', (reply: Reply) => {
    waiting.shift()?.(reply);
    if (waiting.length === 0) worker.unref();
  });
  worker.on('error', ({ message }) => {
    failure = message;
  });
  worker.on('exit', () => {
    thread = undefined;
    for (const resolve of waiting) resolve({ failure });
  });
  return { worker, waiting };
}

/** The worker thread's side of `inference-thread.ts`. */
import { parentPort } from 'node:worker_threads';
import { LRUCache } from 'lru-cache';
import { messageOf } from '../../errors.ts';
import { Session } from '../network/session.ts';
import { uninterrupted } from '../network/worker.ts';
import { infer } from './inference.ts';
import type { Reply, Request } from './inference-thread.ts';

/** Models come and go in a worker that runs for months. One that was dropped is opened again when asked for. */
const sessions = new LRUCache<string, Session>({ max: 64, dispose: (session) => session.release() });

async function answer({ modelId, network, inputs }: Request): Promise<Reply> {
  try {
    const session = sessions.get(modelId) ?? (await Session.open(new Uint8Array(network)));
    sessions.set(modelId, session);
    return { logits: await infer(session, inputs) };
  } catch (error) {
    return { failure: messageOf(error) };
  }
}

// One request at a time, so that replies keep their order and no session is released while it runs.
let previous = Promise.resolve();
parentPort?.on('message', (request: Request) => {
  previous = previous.then(async () => parentPort?.postMessage(await uninterrupted(() => answer(request))));
});

/** A long embedded run: this thread turns samples into events, and `run-worker.ts` does all that follows. */
import { on } from 'node:events';
import { CrackleError } from '../errors.ts';
import { fixedCatalog } from '../models/catalog.ts';
import type { ModelFolder } from '../models/folder.ts';
import { startNetworkWorker } from '../models/network/worker.ts';
import { builtInOperators } from '../operators/registry.ts';
import { EmbeddedRunner, RecordBatch } from '../runtime/embedded-runner.ts';
import { pack } from '../runtime/plain-data.ts';
import type { Dataflow } from '../runtime/topology.ts';
import { totalBytes } from './file-progress.ts';
import type { Outcome, Work } from './run-embedded.ts';
import { type FeedOutput, runFeeds } from './run-feeds.ts';

/** With less input, starting the thread takes longer than it saves. */
const LEAST_BYTES = 32 * 2 ** 20;
/** Enough to go on while the thread starts. */
const BATCHES_AHEAD = 16;

/** The first message to the worker. Packed batches follow, each answered with null, and then null for the outcome. */
export interface Start {
  readonly draft: string;
  readonly topologyPath: string;
  readonly modelFolders: readonly ModelFolder[];
}

/** A user's own operator is never loaded twice, so it keeps the run on one thread. */
export function paysOnTwoThreads({ topology, feeds }: Work): boolean {
  const builtIn = Object.values(builtInOperators);
  return (
    totalBytes(feeds) >= LEAST_BYTES && topology.nodes.every(({ operator }) => builtIn.includes(operator))
  );
}

export async function runOnTwoThreads(draft: string, work: Work): Promise<Outcome> {
  const { topology, models, feeds, reporter } = work;
  const stages = topology.stages.map(({ name, flows }) => ({
    name,
    flows: flows.filter(({ topic }) => holdsSamples(topic, topology)),
  }));
  const runner = new EmbeddedRunner({ ...topology, stages }, fixedCatalog(models));
  const start = { draft, topologyPath: topology.path, modelFolders: models.map(({ folder }) => folder) };
  const { sensors, notices } = await inWorker(start, batchesOf(runFeeds(runner, feeds, reporter), topology));
  for (const [what, count] of notices) runner.notice(what, count);
  return { sensors, notices: runner.notices };
}

function holdsSamples(topic: string, { topics }: Dataflow): boolean {
  const kind = topics.get(topic);
  return kind === 'waveform' || kind === 'spectra' || kind === 'segment';
}

/** What the worker needs, gathered, because a message and an operator's call each have a fixed cost. */
async function* batchesOf(
  outputs: AsyncIterable<FeedOutput>,
  dataflow: Dataflow,
): AsyncGenerator<FeedOutput> {
  let open: FeedOutput | undefined;
  let batch = new RecordBatch();
  for await (const { path, topic, records } of outputs) {
    if (holdsSamples(topic, dataflow)) continue;
    if (open?.path !== path || open.topic !== topic || batch.isFull) {
      if (open) yield open;
      batch = new RecordBatch();
      open = { path, topic, records: batch.records };
    }
    for (const record of records) batch.add(record);
  }
  if (open) yield open;
}

async function inWorker(start: Start, batches: AsyncIterable<FeedOutput>): Promise<Outcome> {
  const worker = startNetworkWorker('dist/jobs/run-worker.js');
  const replies = on(worker, 'message');
  const finish = async (): Promise<Outcome | undefined> => {
    worker.postMessage(null);
    for await (const [outcome] of replies) if (outcome) return outcome;
    return undefined;
  };
  worker.postMessage(start);
  try {
    let sent = 0;
    for await (const batch of batches) {
      worker.postMessage(pack(batch));
      if (++sent > BATCHES_AHEAD) await replies.next();
    }
    return (await finish()) as Outcome;
  } catch (error) {
    // The worker must have left the draft before that is removed.
    await finish().catch(() => {});
    // An error keeps its fields between threads, but not its class.
    const { name, code, message } = error as CrackleError;
    throw name === 'CrackleError' ? new CrackleError(code, message, { cause: error }) : error;
  }
}

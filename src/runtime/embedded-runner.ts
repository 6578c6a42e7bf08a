import type { ModelCatalog } from '../models/catalog.ts';
import type { StreamRecord } from '../records/stream.ts';
import type { SavedState } from './state-store.ts';
import { type Output, Task, type TaskHost } from './task.ts';
import { type Dataflow, nodesOf } from './topology.ts';

// Large enough to spread the cost of a call, and small enough for its samples to stay in cache.
const BATCH_BYTES = 2 * 1024 * 1024;
const BATCH_RECORDS = 256;

type Records = AsyncIterable<StreamRecord> | Iterable<StreamRecord>;

/** Runs a dataflow in this process, with no broker. A record that an operator refuses fails the run. */
export class EmbeddedRunner {
  /** How often each irregularity was handled. */
  readonly notices = new Map<string, number>();
  readonly #tasks: readonly Task[];

  constructor(dataflow: Dataflow, models: ModelCatalog) {
    const host: TaskHost = {
      models,
      reject(_node, _record, error) {
        throw error;
      },
      notice: (_node, what, count) => this.notices.set(what, (this.notices.get(what) ?? 0) + count),
    };
    this.#tasks = dataflow.stages.flatMap(({ flows }) => flows.map((flow) => new Task(flow, host)));
  }

  /** Feeds records into a topic, and yields them and all that follows from them, topic by topic. */
  async *run(topic: string, records: Records): AsyncGenerator<Output> {
    for await (const batch of inBatches(records)) yield* this.#follow({ topic, records: batch });
  }

  /** The state that has changed since the last call. */
  takeChanges(): SavedState[] {
    return this.#tasks.flatMap((task) => task.takeChanges());
  }

  /** The state of an operator that the dataflow lacks is ignored. */
  restore(saved: SavedState): void {
    this.#tasks.find(({ flow }) => nodesOf(flow).some(({ name }) => name === saved.operator))?.restore(saved);
  }

  async *#follow(written: Output): AsyncGenerator<Output> {
    yield written;
    for (const task of this.#tasks) {
      if (task.flow.topic !== written.topic) continue;
      for (const output of await task.process(written.records)) yield* this.#follow(output);
    }
  }
}

async function* inBatches(records: Records): AsyncGenerator<StreamRecord[]> {
  let batch: StreamRecord[] = [];
  let bytes = 0;
  for await (const record of records) {
    batch.push(record);
    if ('signal' in record) bytes += record.signal.samples.length;
    if (bytes < BATCH_BYTES && batch.length < BATCH_RECORDS) continue;
    yield batch;
    batch = [];
    bytes = 0;
  }
  if (batch.length > 0) yield batch;
}

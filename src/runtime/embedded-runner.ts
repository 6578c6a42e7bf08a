import type { ModelCatalog } from '../models/catalog.ts';
import type { StreamRecord } from '../records/stream.ts';
import { type Output, Task, type TaskHost } from './task.ts';
import type { Dataflow } from './topology.ts';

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
      notice: (_node, what, count) => this.notice(what, count),
    };
    this.#tasks = dataflow.stages.flatMap(({ flows }) => flows.map((flow) => new Task(flow, host)));
  }

  notice(what: string, count: number): void {
    this.notices.set(what, (this.notices.get(what) ?? 0) + count);
  }

  /** Feeds records into a topic, and yields them and all that follows from them, topic by topic. */
  async *run(topic: string, records: Records): AsyncGenerator<Output> {
    for await (const batch of inBatches(records)) yield* this.#follow({ topic, records: batch });
  }

  async *#follow(written: Output): AsyncGenerator<Output> {
    yield written;
    for (const task of this.#tasks) {
      if (task.flow.topic !== written.topic) continue;
      for (const output of await task.process(written.records)) yield* this.#follow(output);
    }
  }
}

export class RecordBatch {
  readonly records: StreamRecord[] = [];
  #bytes = 0;

  get isFull(): boolean {
    return this.#bytes >= BATCH_BYTES || this.records.length >= BATCH_RECORDS;
  }

  add(record: StreamRecord): void {
    this.records.push(record);
    if ('signal' in record) this.#bytes += record.signal.samples.length;
  }
}

async function* inBatches(records: Records): AsyncGenerator<StreamRecord[]> {
  let batch = new RecordBatch();
  for await (const record of records) {
    batch.add(record);
    if (!batch.isFull) continue;
    yield batch.records;
    batch = new RecordBatch();
  }
  if (batch.records.length > 0) yield batch.records;
}

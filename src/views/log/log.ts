/** The read side in two parts: a log gives the records of topics, whatever holds them, and views apply them. */
import type { AnyRecord } from '../../records/generated.ts';

/** Records that follow each other in one topic. What the embedded runner yields is such a batch too. */
export interface Batch {
  /** Without the namespace. */
  readonly topic: string;
  readonly records: readonly AnyRecord[];
  /** When they were written, by the wall clock, if that was not just now. */
  readonly atMs?: number;
  /** Where reading goes on after them, in a log that can be read from a position. */
  readonly next?: { readonly place: string; readonly offset: number };
}

export interface Log {
  /** What these topics hold by now. Each asset's records are in order within a topic. */
  read(topics: readonly string[]): AsyncIterable<Batch>;
}

export interface View {
  readonly topics: readonly string[];
  /** A promise holds the next batch back. */
  apply(batch: Batch): void | Promise<void>;
}

/** The next offset to read, by partition. A view saves it together with its state. */
export type Offsets = Map<string, number>;

export async function applyTo(view: View, batch: Batch): Promise<void> {
  if (view.topics.includes(batch.topic)) await view.apply(batch);
}

export async function readInto<V extends View>(view: V, log: Log): Promise<V> {
  for await (const batch of log.read(view.topics)) await view.apply(batch);
  return view;
}

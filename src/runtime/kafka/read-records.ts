import { messageOf } from '../../errors.ts';
import type { AnyRecord } from '../../records/generated.ts';
import type { Reporter } from '../../reporter.ts';
import { decodeRecord } from '../codec.ts';
import type { Rd } from './client.ts';
import { type Cluster, type OffsetRange, placeOf } from './cluster.ts';
import { readRanges } from './read-topic.ts';

/** The records in these ranges, with a progress bar. Messages that hold none are left out, with one warning. */
export async function* readRecords(
  cluster: Cluster,
  ranges: readonly OffsetRange[],
  reporter: Reporter,
  onRecord?: (record: AnyRecord, appendedMs: number | undefined) => void,
): AsyncGenerator<AnyRecord[]> {
  const bar = reporter.progress(
    'Reading',
    ranges.reduce((sum, { start, end }) => sum + end - start, 0),
  );
  let read = 0;
  const faults = new Faults();
  try {
    for await (const messages of readRanges(cluster, ranges)) {
      yield messages.flatMap((message) => {
        const record = recordIn(message, faults.add);
        if (record) onRecord?.(record, message.timestamp);
        return record ?? [];
      });
      read += messages.length;
      bar.update(read);
    }
  } finally {
    bar.stop();
  }
  faults.report(reporter);
}

/** Nothing for a message that is no record, or that has no value and so deletes a key of a compacted topic. */
export function recordIn(message: Rd.Message, onFault: (fault: string) => void): AnyRecord | undefined {
  try {
    return message.value ? decodeRecord(message.value) : undefined;
  } catch (error) {
    onFault(`${placeOf(message)} offset ${message.offset}: ${messageOf(error)}`);
    return undefined;
  }
}

/** Counts the messages that are no records, for one warning. */
export class Faults {
  #count = 0;
  #first?: string;

  readonly add = (fault: string): void => {
    this.#count++;
    this.#first ??= fault;
  };

  report(reporter: Reporter): void {
    if (this.#count > 0)
      reporter.warn(`left out ${this.#count} messages that are not records. The first is ${this.#first}`);
  }
}

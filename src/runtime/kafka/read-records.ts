import { messageOf } from '../../errors.ts';
import type { AnyRecord } from '../../records/generated.ts';
import type { Reporter } from '../../reporter.ts';
import { decodeRecord } from '../codec.ts';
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
  let faults = 0;
  let firstFault: string | undefined;
  try {
    for await (const messages of readRanges(cluster, ranges)) {
      yield messages.flatMap((message) => {
        try {
          // A message without a value deletes a key of a compacted topic.
          if (!message.value) return [];
          const record = decodeRecord(message.value);
          onRecord?.(record, message.timestamp);
          return record;
        } catch (error) {
          faults++;
          firstFault ??= `${placeOf(message)} offset ${message.offset}: ${messageOf(error)}`;
          return [];
        }
      });
      read += messages.length;
      bar.update(read);
    }
  } finally {
    bar.stop();
  }
  if (faults > 0)
    reporter.warn(`left out ${faults} messages that are not records. The first is ${firstFault}`);
}

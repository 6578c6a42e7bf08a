import type { AeEvent } from '../../records/generated.ts';
import { isSelected } from '../../records/selection.ts';
import { sensorKey } from '../../records/stream.ts';
import { silent } from '../../reporter.ts';
import type { Cluster } from '../kafka/cluster.ts';
import { readRecords } from '../kafka/read-records.ts';
import { committedRanges } from '../kafka/read-topic.ts';

/** How many messages from the end of each partition to look at. A quiet structure sends little but progress. */
const LOOK_BACK = [5000, 200_000];

/** The last event of each sensor that has had one lately: a sample of what a new model will be given. */
export async function latestEvents(cluster: Cluster, assets?: readonly string[]): Promise<AeEvent[]> {
  const ranges = await committedRanges(cluster, 'events');
  const latest = new Map<string, AeEvent>();
  for (const messages of LOOK_BACK) {
    const tails = ranges.map((range) => ({ ...range, start: Math.max(range.start, range.end - messages) }));
    for await (const batch of readRecords(cluster, tails, silent)) {
      for (const record of batch) {
        if (record.kind === 'event' && isSelected(record, { assets })) latest.set(sensorKey(record), record);
      }
    }
    const heard = new Set([...latest.values()].map(({ asset }) => asset));
    if (assets?.every((asset) => heard.has(asset)) ?? heard.size > 0) break;
  }
  return [...latest.values()];
}

import { setTimeout as sleep } from 'node:timers/promises';
import type { Feed } from '../feeds/feeds.ts';
import { withProgress } from '../feeds/file-progress.ts';
import { sampleCount } from '../records/samples.ts';
import { isData, isMarker, type StreamRecord, sampleIndexOf, sensorKey } from '../records/stream.ts';
import { type Reporter, silent } from '../reporter.ts';
import type { Connection } from '../runtime/kafka/client.ts';
import { withCluster } from '../runtime/kafka/cluster.ts';
import { NOTES_TOPIC } from '../runtime/kafka/notes.ts';
import { Publisher } from '../runtime/kafka/publisher.ts';
import { RetentionGuard } from '../runtime/kafka/retention-guard.ts';
import { type SentRun, SentRuns } from '../runtime/kafka/sent-runs.ts';
import { dataTopic, ensureTopics } from '../runtime/kafka/topics.ts';

/** Every topology has these, so their readers need not wait for the first worker. */
const TOPICS = [dataTopic('event'), dataTopic('state'), dataTopic('transition')];

interface Publication extends Connection {
  readonly feeds: readonly Feed[];
  /** How many times faster than it was recorded. Without it, as fast as Kafka takes it. */
  readonly pace?: number;
  /** The partition count of a new namespace. */
  readonly partitions?: number;
  /** Abandons the publication, which then rejects. */
  readonly signal?: AbortSignal;
  readonly reporter?: Reporter;
}

interface Published {
  /** Chunks, triggered records or stored events. */
  records: number;
  samples: number;
}

/** Sends each feed in turn to its topic, and resolves when the brokers have all of it. */
export function publish(publication: Publication): Promise<Published> {
  const { feeds, pace, signal, reporter = silent } = publication;
  return withCluster(publication, async (cluster) => {
    const partitions = await ensureTopics(cluster, [...TOPICS, NOTES_TOPIC], publication.partitions);
    const retentionGuard = new RetentionGuard(cluster, partitions, reporter);
    const sentRuns = await SentRuns.open(cluster, partitions);
    const leftOut = new Set<string>();
    const publisher = await Publisher.open(cluster, partitions);
    const published: Published = { records: 0, samples: 0 };
    try {
      for (const [feed, advance] of withProgress('Publishing', feeds, reporter)) {
        const sent: SentRun[] = [];
        const records = (feed.topic === 'waveforms' ? unsentRuns : unsentEvents)(
          feed,
          sentRuns,
          sent,
          leftOut,
        );
        for await (const record of pace ? paced(records, pace, signal) : records) {
          signal?.throwIfAborted();
          const bytes = await publisher.send(feed.topic, record);
          if (feed.topic === 'waveforms') await retentionGuard.after(bytes);
          if (isData(record)) published.records++;
          if ('signal' in record) published.samples += sampleCount(record.signal);
          advance(bytes);
        }
        // A damaged file further on must not take the end of this one with it.
        await publisher.flush();
        for (const run of sent) await sentRuns.note(publisher, run);
      }
      await publisher.flush();
      if (leftOut.size > 0) {
        reporter.info(
          `Left out what was sent before of ${leftOut.size} files, first ${[...leftOut][0]}. ` +
            'To process them anew, give another --name or --namespace.',
        );
      }
      return published;
    } finally {
      await publisher.close();
    }
  });
}

/** Adds to `sent` what it gives, and to `leftOut` the file's path if that is not all. */
async function* unsentRuns(
  feed: Feed,
  sentRuns: SentRuns,
  sent: SentRun[],
  leftOut: Set<string>,
): AsyncGenerator<StreamRecord> {
  for await (const record of feed.records()) {
    const isRepeat =
      (record.kind === 'waveform' || isMarker(record)) &&
      sentRuns.wouldDouble(sensorKey(record), record.runId);
    if (isRepeat) leftOut.add(feed.path);
    else yield record;
    if (!isRepeat && record.kind === 'end') sent.push([sensorKey(record), record.runId]);
  }
}

/** The same for stored events. */
async function* unsentEvents(
  feed: Feed,
  sentRuns: SentRuns,
  sent: SentRun[],
  leftOut: Set<string>,
): AsyncGenerator<StreamRecord> {
  const ranges = new Map<string, [first: number, last: number]>();
  for await (const record of feed.records()) {
    if (record.kind === 'event') {
      const [sensor, sampleIndex] = [sensorKey(record), sampleIndexOf(record)];
      if (sentRuns.hasEvent(sensor, record.runId, sampleIndex)) {
        leftOut.add(feed.path);
        continue;
      }
      ranges.set(sensor, [ranges.get(sensor)?.[0] ?? sampleIndex, sampleIndex]);
    } else if (record.kind === 'end') {
      const range = ranges.get(sensorKey(record));
      if (!range) continue;
      ranges.delete(sensorKey(record));
      sent.push([sensorKey(record), record.runId, range]);
    }
    yield record;
  }
}

export async function* paced(
  records: AsyncIterable<StreamRecord>,
  pace: number,
  signal?: AbortSignal,
): AsyncGenerator<StreamRecord> {
  let zeroMs: number | undefined;
  for await (const record of records) {
    const dueMs = record.timeUs / 1000 / pace;
    zeroMs ??= performance.now() - dueMs;
    const earlyMs = zeroMs + dueMs - performance.now();
    if (earlyMs >= 1) await sleep(earlyMs, undefined, { signal });
    yield record;
  }
}

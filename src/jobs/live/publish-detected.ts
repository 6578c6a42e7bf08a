import { basename } from 'node:path';
import { CrackleError } from '../../errors.ts';
import type { Feed } from '../../feeds/feeds.ts';
import { type StreamRecord, sensorKey } from '../../records/stream.ts';
import { silent } from '../../reporter.ts';
import { Edge } from '../../runtime/edge-runner.ts';
import { withCluster } from '../../runtime/kafka/cluster.ts';
import { type LiveProducer, withLiveProducer } from '../../runtime/kafka/live-producer.ts';
import { readRecords } from '../../runtime/kafka/read-records.ts';
import { committedRanges } from '../../runtime/kafka/read-topic.ts';
import { parcelOf } from '../../runtime/spool.ts';
import type { LivePublication } from './live-publication.ts';

const PARCEL_MESSAGES = 256;

type Publication = Omit<LivePublication, 'source' | 'input'>;

/**
 * Detects events in recordings, and sends those alone. Nothing after `detect` drops a repeat, so a note on
 * each run of each sensor says how many of its records are sent already. Gives the number that this call sent.
 */
export async function publishDetected(feeds: readonly Feed[], publication: Publication): Promise<number> {
  let total = 0;
  for (const feed of feeds) {
    if (feed.topic === 'events')
      throw new CrackleError('usage', `${feed.path} holds events already. Leave out --detect.`);
    await withLiveProducer({ ...publication, source: basename(feed.path) }, async (producer) => {
      const count = await publishFeed(feed, producer, publication);
      if (count === 0) publication.reporter.info(`${feed.path} was sent before, and is left out.`);
      total += count;
    });
  }
  return total;
}

async function publishFeed(feed: Feed, producer: LiveProducer, publication: Publication): Promise<number> {
  const edge = new Edge(publication.detectWith);
  const counts = new Map<string, number>();
  const unsent: StreamRecord[] = [];
  const notes = new Map<string, number>();
  let toSkip: number | undefined;
  let total = 0;
  const deliver = async (): Promise<void> => {
    total += unsent.length;
    if (unsent.length > 0) await producer.deliver(parcelOf('events', unsent.splice(0)), notes);
  };
  for await (const record of feed.records()) {
    toSkip ??= await sentByFirstRelease(record, producer, publication);
    for (const found of await edge.pass([record])) {
      const note = `run ${record.runId} ${keyOf(found)}`;
      const count = (counts.get(note) ?? 0) + 1;
      counts.set(note, count);
      if (--toSkip >= 0 || count <= Number(producer.notes.get(note) ?? 0)) continue;
      unsent.push(found);
      notes.set(note, count);
    }
    if (unsent.length >= PARCEL_MESSAGES) await deliver();
  }
  await deliver();
  return total;
}

/** Release 0.1.0 noted one count for a run, and not for which asset. The events that it sent tell that. */
async function sentByFirstRelease(
  first: StreamRecord,
  producer: LiveProducer,
  publication: Publication,
): Promise<number> {
  const count = Number(producer.notes.get(`run ${first.runId}`) ?? 0);
  if (count === 0) return 0;
  return withCluster(publication, async (cluster) => {
    for await (const records of readRecords(cluster, await committedRanges(cluster, 'events'), silent)) {
      if (records.some((one) => 'runId' in one && one.runId === first.runId && one.asset === first.asset))
        return count;
    }
    return 0;
  });
}

function keyOf(record: StreamRecord): string {
  return sensorKey({ asset: record.asset, sensor: ('sensor' in record && record.sensor) || '' });
}

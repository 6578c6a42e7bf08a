import { basename } from 'node:path';
import { CrackleError } from '../../errors.ts';
import { withCourier } from '../../runtime/kafka/courier.ts';
import type { Parcel } from '../../runtime/spool.ts';
import type { Feed } from '../feeds.ts';
import { openEdge } from './edge.ts';
import type { LivePublication } from './live-publication.ts';

const PARCEL_MESSAGES = 256;

/**
 * Detects events in recordings, and sends those alone. Nothing after `detect` drops a repeat, so a note on
 * each run says how many of its records are sent already. Gives the number that this call sent.
 */
export async function publishDetected(
  feeds: readonly Feed[],
  publication: Omit<LivePublication, 'source' | 'input'>,
): Promise<number> {
  let total = 0;
  for (const feed of feeds) {
    if (feed.topic === 'events')
      throw new CrackleError('usage', `${feed.path} holds events already. Leave out --detect.`);
    await withCourier({ ...publication, source: basename(feed.path) }, async (courier) => {
      const edge = openEdge(publication.detectWith);
      const parcel: Parcel = [];
      let note = '';
      let count = 0;
      const deliver = async (): Promise<void> => {
        total += parcel.length;
        if (parcel.length > 0) await courier.deliver(parcel.splice(0), new Map([[note, count]]));
      };
      for await (const record of feed.records()) {
        note = `run ${record.runId}`;
        for (const message of await edge([record])) {
          if (++count > Number(courier.notes.get(note) ?? 0)) parcel.push(message);
        }
        if (parcel.length >= PARCEL_MESSAGES) await deliver();
      }
      await deliver();
    });
  }
  return total;
}

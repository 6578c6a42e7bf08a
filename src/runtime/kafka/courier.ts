/** A live source's way into Kafka: records and notes on how far it has got, committed together. */
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { CrackleError, messageOf } from '../../errors.ts';
import type { Reporter } from '../../reporter.ts';
import { decodeRecord, encodeRecord } from '../codec.ts';
import type { Parcel } from '../spool.ts';
import { type Connection, isClientError } from './client.ts';
import { type Cluster, withCluster } from './cluster.ts';
import { Headroom } from './headroom.ts';
import { partitionOf } from './partitioner.ts';
import { readRanges } from './read-topic.ts';
import { dataTopic, ensureTopics, type TopicPlan } from './topics.ts';
import { Transactions } from './transactions.ts';

const NOTES_TOPIC: TopicPlan = { name: 'publishers', keeps: 'latest' };
const NOTES_VERSION = 2;
const OWNER = 'owner';
const TRANSACTION_MS = 10_000;
const RETRY_PAUSE_MS = 1000;

/** JSON values by name. Null removes a note. */
export type Notes = ReadonlyMap<string, unknown>;

export interface Courier {
  /** The source's notes as they were last committed. */
  readonly notes: Notes;
  deliver(parcel: Parcel, notes: Notes): Promise<void>;
}

export interface CourierOptions extends Connection {
  /** One process at a time publishes under this name. */
  readonly source: string;
  readonly partitions?: number;
  /** Hears that the brokers are away, and is why the work is tried again. Without it that is a failure. */
  readonly onAway?: (reason: string) => void;
  readonly signal: AbortSignal;
  readonly reporter: Reporter;
}

/** Runs `work` to its end. After a lost connection it runs anew, with the notes of the last commit. */
export async function withCourier(
  options: CourierOptions,
  work: (courier: Courier) => Promise<void>,
): Promise<void> {
  const { source, signal, reporter, onAway } = options;
  const id = randomUUID();
  const owners = new Set<unknown>();
  let isAway = false;

  const attempt = async (cluster: Cluster): Promise<void> => {
    const partitions = await ensureTopics(
      cluster,
      [dataTopic('events', 'event'), NOTES_TOPIC],
      options.partitions,
    );
    const place = { topic: cluster.named(NOTES_TOPIC.name), partition: partitionOf(source, partitions) };
    if (owners.size > 0 && !owners.has((await readNotes(cluster, place, source)).get(OWNER))) {
      throw new CrackleError(
        'usage',
        `Another publisher has claimed the source "${source}". Give each its own --name.`,
      );
    }
    // Opening aborts what an earlier publisher of this source left open, and shuts that publisher out.
    const transactions = await Transactions.open(
      cluster,
      cluster.named(`publish.${source}`),
      TRANSACTION_MS,
      signal,
    );
    try {
      const notes = await readNotes(cluster, place, source);
      owners.add(notes.get(OWNER)).add(id);
      const headroom = new Headroom(cluster, partitions, reporter);
      const deliver: Courier['deliver'] = async (parcel, changed) => {
        await transactions.commit([
          ...parcel.map(({ topic, asset, value }) => ({
            topic: cluster.named(topic),
            partition: partitionOf(asset, partitions),
            key: asset,
            value,
          })),
          ...[...changed].map(([name, note]) => ({
            ...place,
            key: JSON.stringify([source, name]),
            value: encodeNote(note),
          })),
        ]);
        for (const { topic, value } of parcel) if (topic === 'waveforms') await headroom.after(value.length);
      };
      await deliver([], new Map([[OWNER, id]]));
      reporter.info(`Publishing ${source} to the namespace ${options.namespace}${isAway ? ' again' : ''}.`);
      isAway = false;
      await work({ notes, deliver });
    } finally {
      await transactions.close();
    }
  };

  for (;;) {
    try {
      return await withCluster(options, attempt);
    } catch (error) {
      if (!onAway || !(error instanceof CrackleError && isClientError(error.cause))) throw error;
      if (!isAway) onAway(messageOf(error));
      isAway = true;
      await sleep(RETRY_PAUSE_MS, undefined, { signal });
    }
  }
}

function encodeNote(note: unknown): Buffer | null {
  if (note === null) return null;
  return encodeRecord({
    kind: 'changelog',
    version: NOTES_VERSION,
    state: Buffer.from(JSON.stringify(note)),
  });
}

async function readNotes(
  cluster: Cluster,
  place: { topic: string; partition: number },
  source: string,
): Promise<Notes> {
  const notes = new Map<string, unknown>();
  for await (const messages of readRanges(cluster, await cluster.ranges([place], 'written'))) {
    for (const { key, value } of messages) {
      const [owner, name]: string[] = JSON.parse(String(key));
      if (owner !== source) continue;
      const entry = value && decodeRecord(value);
      if (entry?.kind !== 'changelog') notes.delete(name);
      else if (entry.version <= NOTES_VERSION) notes.set(name, JSON.parse(entry.state.toString()));
      else
        throw new CrackleError(
          'record',
          `A later version of Crackle has published ${source}. Update this one.`,
        );
    }
  }
  return notes;
}

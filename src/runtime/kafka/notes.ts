/** The compacted topic in which publishers note what they have sent. */
import { CrackleError } from '../../errors.ts';
import type { RecordOf } from '../../records/stream.ts';
import { decodeRecord, encodeRecord } from '../codec.ts';
import type { Outgoing } from './batch.ts';
import type { Cluster } from './cluster.ts';
import { partitionOf } from './partitioner.ts';
import { readRanges } from './read-topic.ts';
import type { TopicPlan } from './topics.ts';

export const NOTES_TOPIC: TopicPlan = { name: 'publishers', keeps: 'latest' };
const NOTES_VERSION = 2;

/** JSON values by name. Null removes a note. */
export type Notes = ReadonlyMap<string, unknown>;

/** The notes of one source, or on one subject that all publishers share. */
export class Notebook {
  readonly partition: number;
  readonly #cluster: Cluster;
  readonly #owner: string;

  constructor(cluster: Cluster, partitions: number, owner: string) {
    this.partition = partitionOf(owner, partitions);
    this.#cluster = cluster;
    this.#owner = owner;
  }

  /** The committed notes, in the order in which they were last written. */
  async read(): Promise<Notes> {
    const notes = new Map<string, unknown>();
    const ranges = await this.#cluster.ranges([this.#place], 'written');
    for await (const messages of readRanges(this.#cluster, ranges)) {
      for (const { key, value } of messages) {
        const [owner, name]: string[] = JSON.parse(String(key));
        if (owner !== this.#owner) continue;
        notes.delete(name);
        const entry = value && decodeRecord(value);
        if (entry?.kind !== 'changelog') continue;
        if (entry.version > NOTES_VERSION)
          throw new CrackleError(
            'record',
            `A later version of Crackle has published ${owner}. Update this one.`,
          );
        notes.set(name, JSON.parse(entry.state.toString()));
      }
    }
    return notes;
  }

  /** The messages that write these notes. */
  messages(notes: Iterable<readonly [string, unknown]>): Outgoing[] {
    return Array.from(notes, ([name, note]) => ({
      ...this.#place,
      key: this.keyOf(name),
      value: note === null ? null : encodeRecord(noteRecord(note)),
    }));
  }

  keyOf(name: string): string {
    return JSON.stringify([this.#owner, name]);
  }

  get #place(): { topic: string; partition: number } {
    return { topic: this.#cluster.named(NOTES_TOPIC.name), partition: this.partition };
  }
}

export function noteRecord(note: unknown): RecordOf<'changelog'> {
  return { kind: 'changelog', version: NOTES_VERSION, state: Buffer.from(JSON.stringify(note)) };
}

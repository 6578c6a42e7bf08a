import { LRUCache } from 'lru-cache';
import { avroType } from '../../records/avro-types.ts';
import type { Fragment } from '../../records/generated.ts';
import { decodeRecord, HEADER_BYTES, headerOf } from '../codec.ts';
import type { Rd } from './client.ts';

/** Fragments in the topics are told by this header alone, so their schema must never change. */
const FRAGMENT_HEADER = headerOf(avroType('fragment'));
const MOST_HELD_FRAGMENTS = 128;

/** Reads the messages of the same partition from the offset `start` up to this one. */
type ReadBefore = (message: Rd.Message, start: number) => AsyncIterable<Rd.Message>;

/**
 * Puts each record that was cut up in the place of its last fragment. A reader may start at any offset, also between
 * fragments: those that it has not seen are read when the last one comes.
 */
export class FragmentJoiner {
  readonly #readBefore: ReadBefore;
  readonly #held = new LRUCache<string, Fragment[]>({
    maxSize: MOST_HELD_FRAGMENTS,
    sizeCalculation: (fragments) => fragments.length,
  });

  constructor(readBefore: ReadBefore) {
    this.#readBefore = readBefore;
  }

  /** A last fragment whose others are gone stays as it is, and its reader reports it. */
  async join(messages: readonly Rd.Message[]): Promise<Rd.Message[]> {
    const joined: Rd.Message[] = [];
    for (const message of messages) {
      const fragment = fragmentIn(message);
      if (!fragment) joined.push(message);
      else if (fragment.index + 1 < fragment.count) this.#hold(fragment);
      else joined.push({ ...message, value: (await this.#whole(message, fragment)) ?? message.value });
    }
    return joined;
  }

  #hold(fragment: Fragment): void {
    this.#held.set(fragment.recordId, [...(this.#held.get(fragment.recordId) ?? []), fragment]);
  }

  async #whole(message: Rd.Message, last: Fragment): Promise<Buffer | undefined> {
    let earlier = this.#held.get(last.recordId) ?? [];
    this.#held.delete(last.recordId);
    // Other writers' messages may lie between the fragments, so each look goes further back.
    for (let back = 2 * last.index, start = message.offset; earlier.length < last.index; back *= 16) {
      if (start === 0) return undefined;
      start = Math.max(0, message.offset - back);
      earlier = [];
      for await (const one of this.#readBefore(message, start)) {
        const fragment = fragmentIn(one);
        if (fragment?.recordId === last.recordId) earlier.push(fragment);
      }
    }
    return Buffer.concat([...earlier, last].map(({ bytes }) => bytes));
  }
}

function fragmentIn({ value }: Rd.Message): Fragment | undefined {
  if (!value?.subarray(0, HEADER_BYTES).equals(FRAGMENT_HEADER)) return undefined;
  try {
    return decodeRecord(value) as Fragment;
  } catch {
    // Its reader reports it, like any other message that is no record.
    return undefined;
  }
}

import { randomUUID } from 'node:crypto';
import { encodeRecord } from '../codec.ts';
import { MAX_MESSAGE_BYTES } from './client.ts';

/** Room for the key and Kafka's own framing. */
const SPARE_BYTES = 64 * 1024;
/** Kafka's own default. Crackle needs at least this of every topic. */
const LEAST_LIMIT_BYTES = 1024 * 1024;
const FRAGMENT_BYTES = 512 * 1024;

interface Keyed {
  readonly key: string | null;
  readonly value: Buffer | null;
}

export function fitsEveryTopic(bytes: number): boolean {
  return bytes + SPARE_BYTES <= LEAST_LIMIT_BYTES;
}

/** Cuts records that are too large into fragments. The client cannot ask for a topic's limit, so refusals teach it. */
export class MessageLimit {
  #bytes = MAX_MESSAGE_BYTES;

  /** Takes note that the brokers refused a value of this size. False if fragments would not help. */
  lowerBelow(refusedBytes: number): boolean {
    if (fitsEveryTopic(refusedBytes)) return false;
    while (refusedBytes + SPARE_BYTES <= this.#bytes) this.#bytes /= 2;
    return true;
  }

  /**
   * The message itself, or its fragments. The last stands for the record, and has its key. The others have keys that
   * start with `stem`: in a compacted topic they replace the earlier fragments of that stem.
   */
  fit<Message extends Keyed>(message: Message, stem = message.key): Message[] {
    const { key, value } = message;
    if (!value || value.length + SPARE_BYTES <= this.#bytes) return [message];
    const recordId = randomUUID();
    const count = Math.ceil(value.length / FRAGMENT_BYTES);
    return Array.from({ length: count }, (_, index) => {
      const bytes = value.subarray(index * FRAGMENT_BYTES, (index + 1) * FRAGMENT_BYTES);
      return {
        ...message,
        key: index === count - 1 ? key : `${stem} fragment ${index}`,
        value: encodeRecord({ kind: 'fragment', recordId, index, count, bytes }),
      };
    });
  }
}

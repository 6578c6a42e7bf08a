import type { AnyRecord } from '../../records/generated.ts';
import { BatchCounts } from '../batch-counts.ts';
import { encodeInto, encodeRecord } from '../codec.ts';

export interface Outgoing {
  readonly topic: string;
  readonly partition: number;
  readonly key: string | null;
  readonly value: Buffer | null;
}

// Large enough to spread the cost of a commit, and small enough to send well within a transaction's time.
const FULL_BYTES = 8 * 1024 * 1024;
const FULL_MESSAGES = 10_000;

/** What a stage has worked out since its last transaction. */
export class Batch {
  readonly messages: Outgoing[] = [];
  /** What the metrics count once the batch is committed. */
  readonly counts = new BatchCounts();
  /** A buffer for each message would outlive young collections, and add hundreds of MB until a full one. */
  readonly #slab: Buffer;
  #slabEnd = 0;
  #bytes = 0;

  /** Takes over the memory of a batch that is committed. The last poll of a batch can go far past full. */
  constructor(spent?: Batch) {
    this.#slab = spent ? spent.#slab : Buffer.allocUnsafeSlow(3 * FULL_BYTES);
  }

  get isFull(): boolean {
    return this.#bytes >= FULL_BYTES || this.messages.length >= FULL_MESSAGES;
  }

  /** The bytes are valid until the batch is committed. */
  encode(record: AnyRecord): Buffer {
    const value = encodeInto(record, this.#slab.subarray(this.#slabEnd));
    this.#slabEnd += value?.length ?? 0;
    return value ?? encodeRecord(record);
  }

  add(message: Outgoing): void {
    this.messages.push(message);
    this.#bytes += message.value?.length ?? 0;
  }
}

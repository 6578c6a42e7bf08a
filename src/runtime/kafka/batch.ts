import type { DeadLetter } from '../../records/generated.ts';
import type { StreamRecord } from '../../records/stream.ts';

export interface Outgoing {
  readonly topic: string;
  readonly partition: number;
  readonly key: string | null;
  readonly value: Buffer | null;
}

// Large enough to spread the cost of a commit, and small enough to send well within a transaction's time.
const FULL_BYTES = 16 * 1024 * 1024;
const FULL_MESSAGES = 20_000;

/** What a stage has worked out since its last transaction. */
export class Batch {
  readonly messages: Outgoing[] = [];
  /** What the metrics count once the batch is committed. */
  readonly counted: StreamRecord[] = [];
  readonly deadLetters: DeadLetter[] = [];
  /** When the broker appended the oldest input. */
  oldestInputMs = Number.POSITIVE_INFINITY;
  #bytes = 0;

  get isFull(): boolean {
    return this.#bytes >= FULL_BYTES || this.messages.length >= FULL_MESSAGES;
  }

  add(message: Outgoing): void {
    this.messages.push(message);
    this.#bytes += message.value?.length ?? 0;
  }
}

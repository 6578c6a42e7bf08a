import type { Rd } from './client.ts';
import { placeOf } from './cluster.ts';

/** An operator threw, so its state may be half changed, and the stage must go back to its last commit. */
export class OperatorFailure extends Error {}

/**
 * Finds the records that make an operator throw, over restarts of a stage. After a batch fails, its messages are
 * run one at a time. One that fails alone is sent to the dead letters the next time round.
 */
export class Quarantine {
  readonly #partitions = new Map<string, { singlyThrough: number; verdicts: Map<number, string> }>();

  blame(messages: readonly Rd.Message[], problem: string): void {
    const last = messages[messages.length - 1];
    const known = this.#partitions.get(placeOf(last)) ?? { singlyThrough: -1, verdicts: new Map() };
    this.#partitions.set(placeOf(last), known);
    // Its first failure may have had another cause, so even a lone message gets a second try.
    if (messages.length === 1 && last.offset <= known.singlyThrough) known.verdicts.set(last.offset, problem);
    known.singlyThrough = Math.max(known.singlyThrough, last.offset);
  }

  isSuspect(message: Rd.Message): boolean {
    return message.offset <= (this.#partitions.get(placeOf(message))?.singlyThrough ?? -1);
  }

  verdictOn(message: Rd.Message): string | undefined {
    return this.#partitions.get(placeOf(message))?.verdicts.get(message.offset);
  }

  /** Forgets a partition's suspects once they are committed. */
  clearBefore(committed: Rd.TopicPartitionOffset): void {
    const known = this.#partitions.get(placeOf(committed));
    if (known && known.singlyThrough < committed.offset) this.#partitions.delete(placeOf(committed));
  }
}

import { placeOf } from './cluster.ts';

/** A broker forgets a producer that has not written to a partition for a while: a day, unless it is set otherwise. */
const REMEMBERED_MS = 60_000;

/**
 * Tells which writes must be acknowledged before another is sent to the same partition.
 *
 * A broker that does not know a producer takes whichever of its writes comes first (KAFKA-15591). If it refuses one,
 * as it does while leaders change, and takes the next, the client reports both as delivered, even in a transaction.
 */
export class FirstWrites {
  readonly #writtenAtMs = new Map<string, number>();

  /** Notes a write. */
  isFirst(to: { topic: string; partition: number }): boolean {
    const place = placeOf(to);
    const nowMs = performance.now();
    const isFirst = nowMs - (this.#writtenAtMs.get(place) ?? Number.NEGATIVE_INFINITY) > REMEMBERED_MS;
    this.#writtenAtMs.set(place, nowMs);
    return isFirst;
  }
}

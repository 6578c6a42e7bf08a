import { clientError, isError, type Rd } from './client.ts';
import { placeOf } from './cluster.ts';

/** How long the other partitions are read on, after which one that has not moved is at fault. */
const WATCH_MS = 5000;

/** The client reports a batch that it cannot read again and again, but never says where it is. This finds out. */
export class ReadFaults {
  readonly #consumer: Rd.KafkaConsumer;
  #fault?: { reason: string; atMs: number; stuck: Map<string, number> };

  constructor(consumer: Rd.KafkaConsumer) {
    this.#consumer = consumer;
  }

  /** Takes note of an error if it is about one partition's data, and says whether it was. */
  takes(error: unknown): boolean {
    if (!isAboutData(error)) return false;
    this.#fault ??= { reason: error.message, atMs: performance.now(), stuck: this.#unread() };
    return true;
  }

  /** Throws once it is known which partitions cannot be read. */
  check(): void {
    if (!this.#fault || performance.now() - this.#fault.atMs < WATCH_MS) return;
    const { reason, stuck } = this.#fault;
    this.#fault = undefined;
    const places = [...this.#unread()]
      .filter(([place, offset]) => stuck.get(place) === offset)
      .map(([place, offset]) => `${place} at offset ${offset}`);
    throw clientError('ERR__BAD_MSG', `cannot read ${places.join(' or ') || 'a partition'} (${reason})`);
  }

  /** The next offset of each partition that has more. */
  #unread(): Map<string, number> {
    const assigned = this.#consumer.assignments() as Rd.TopicPartitionOffset[];
    const positions = this.#consumer.position(assigned.map(({ topic, partition }) => ({ topic, partition })));
    return new Map(
      assigned.flatMap((place, at) => {
        const { lowOffset, highOffset } = this.#consumer.getWatermarkOffsets(place.topic, place.partition);
        // A partition has no position before its first message.
        const offset = Math.max(positions[at].offset ?? 0, place.offset ?? 0, lowOffset);
        return offset < highOffset ? [[placeOf(place), offset] as const] : [];
      }),
    );
  }
}

function isAboutData(error: unknown): error is Error {
  return isError(
    error,
    'ERR__BAD_COMPRESSION',
    'ERR__BAD_MSG',
    'ERR__NOT_IMPLEMENTED',
    'ERR_INVALID_MSG',
    'ERR_UNSUPPORTED_COMPRESSION_TYPE',
    'ERR_UNKNOWN',
  );
}

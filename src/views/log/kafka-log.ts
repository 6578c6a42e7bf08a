/** The topics of a namespace as a log. It joins no group, and so moves nobody's offsets. */
import type { AnyRecord } from '../../records/generated.ts';
import type { Reporter } from '../../reporter.ts';
import type { Rd } from '../../runtime/kafka/client.ts';
import { type Cluster, type OffsetRange, partitionsOf, placeOf } from '../../runtime/kafka/cluster.ts';
import { Fetcher } from '../../runtime/kafka/fetcher.ts';
import { Faults, recordIn } from '../../runtime/kafka/read-records.ts';
import { readRanges } from '../../runtime/kafka/read-topic.ts';
import type { Batch, Log, Offsets } from './log.ts';

const WARNING_MS = 10_000;
const POLL_MS = 200;
/** In a storm, a long queue of results would take memory, and an alarm would wait at its end. */
const SHORT_QUEUE = { 'queued.max.messages.kbytes': 4 * 1024, 'queued.min.messages': 4000 };

/** Where a view goes on in a partition. An offset past the end is from a topic that was deleted since. */
export function nextOffset(range: OffsetRange, offsets: Offsets): number {
  const saved = offsets.get(placeOf(range)) ?? range.start;
  return saved > range.end ? range.start : Math.max(saved, range.start);
}

export class KafkaLog implements Log {
  readonly #cluster: Cluster;
  readonly #reporter: Reporter;
  #warnedAtMs = Number.NEGATIVE_INFINITY;

  constructor(cluster: Cluster, reporter: Reporter) {
    this.#cluster = cluster;
    this.#reporter = reporter;
  }

  async *read(topics: readonly string[]): AsyncGenerator<Batch> {
    yield* this.readRanges(await this.ranges(topics));
  }

  /** What each partition has committed. A topic that does not exist has none. */
  async ranges(topics: readonly string[]): Promise<OffsetRange[]> {
    const { partitions } = await this.#cluster.describe();
    const places = topics
      .map((topic) => this.#cluster.named(topic))
      .flatMap((topic) => partitionsOf(topic, partitions.get(topic) ?? 0));
    return this.#cluster.ranges(places, 'committed');
  }

  async *readRanges(ranges: readonly OffsetRange[]): AsyncGenerator<Batch> {
    const total = ranges.reduce((sum, { start, end }) => sum + end - start, 0);
    const bar = this.#reporter.progress('Reading', total);
    let read = 0;
    const faults = new Faults();
    try {
      for await (const messages of readRanges(this.#cluster, ranges)) {
        yield* this.#batchesOf(messages, true, faults.add);
        read += messages.length;
        bar.update(read);
      }
    } finally {
      bar.stop();
    }
    faults.report(this.#reporter);
  }

  /** From the start of each range on, until the signal aborts. The client rides out a broker's absence by itself. */
  async *follow(ranges: readonly OffsetRange[], signal: AbortSignal): AsyncGenerator<Batch> {
    const fetcher = await Fetcher.open(this.#cluster, {
      'group.id': this.#cluster.named('reader'),
      ...SHORT_QUEUE,
    });
    try {
      fetcher.consumer.assign(
        ranges.map(({ topic, partition, start }) => ({ topic, partition, offset: start })),
      );
      while (!signal.aborted)
        yield* this.#batchesOf(await fetcher.poll(POLL_MS), false, (fault) => this.#warn(fault));
    } finally {
      await fetcher.close();
    }
  }

  /** Without the namespace. */
  nameOf({ topic }: Pick<OffsetRange, 'topic'>): string {
    return topic.slice(this.#cluster.named('').length);
  }

  *#batchesOf(
    messages: readonly Rd.Message[],
    isPast: boolean,
    onFault: (fault: string) => void,
  ): Generator<Batch> {
    let records: AnyRecord[] = [];
    for (const [index, message] of messages.entries()) {
      const record = recordIn(message, onFault);
      if (record) records.push(record);
      const { topic, partition, timestamp, offset } = message;
      const after = messages.at(index + 1);
      if (after?.topic === topic && after.partition === partition && after.timestamp === timestamp) continue;
      const atMs = isPast ? Math.min(timestamp ?? 0, Date.now()) : undefined;
      yield {
        topic: this.nameOf(message),
        records,
        atMs,
        next: { place: placeOf(message), offset: offset + 1 },
      };
      records = [];
    }
  }

  #warn(fault: string): void {
    if (Date.now() - this.#warnedAtMs < WARNING_MS) return;
    this.#warnedAtMs = Date.now();
    this.#reporter.warn(`left out ${fault}`);
  }
}

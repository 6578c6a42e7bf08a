/** Feeds the current view from the topics: first what it has missed, then what comes. */
import type { AnyRecord } from '../../records/generated.ts';
import { KINDS, kindOfTopic } from '../../records/kinds.ts';
import { type Reporter, silent } from '../../reporter.ts';
import { type Cluster, type OffsetRange, placeOf } from '../../runtime/kafka/cluster.ts';
import { partitionOf } from '../../runtime/kafka/partitioner.ts';
import { DEAD_LETTERS } from '../../runtime/kafka/topics.ts';
import { isHealthRule } from '../../views/current/health-rules.ts';
import { MAX_NAMES, type Plant } from '../../views/current/plant.ts';
import { KafkaLog, nextOffset } from '../../views/log/kafka-log.ts';
import type { Batch, Offsets } from '../../views/log/log.ts';
import type { Pipeline } from '../health.ts';

/** The most messages of a topic that a start reads, so that it soon serves. Topics of changes alone are read whole. */
const MOST = { events: 12_000, results: 120_000, forever: Number.POSITIVE_INFINITY, passing: 600, raw: 0 };

export class Follower {
  readonly offsets: Offsets;
  loss: Pipeline['loss'];
  /** The gateway that raises health alarms acts on their commands. Any other reader takes them from the topic. */
  raisesHealthAlarms = true;
  readonly #log: KafkaLog;
  readonly #plant: Plant;
  readonly #reporter: Reporter;
  #ranges: readonly OffsetRange[] = [];
  #hasWarned = false;

  constructor(cluster: Cluster, plant: Plant, offsets: Offsets, reporter: Reporter) {
    this.offsets = offsets;
    this.#log = new KafkaLog(cluster, { ...reporter, progress: silent.progress });
    this.#plant = plant;
    this.#reporter = reporter;
  }

  /** Reads up to what is committed now, and tells whether that was all that it had missed. */
  async catchUp(topics = [...this.#plant.topics, DEAD_LETTERS], most = Infinity): Promise<boolean> {
    this.#ranges = await this.#log.ranges(topics);
    const unread = this.#ranges.map((range) => ({ ...range, start: this.#startOf(range, most) }));
    const isWhole = unread.every(({ start }, at) => start === nextOffset(this.#ranges[at], this.offsets));
    for await (const batch of this.#log.readRanges(unread)) this.#take(batch);
    for (const range of this.#ranges) this.offsets.set(placeOf(range), range.end);
    return isWhole;
  }

  /** Goes on from `catchUp` until the signal aborts. */
  async follow(signal: AbortSignal): Promise<void> {
    const ranges = this.#ranges.map((range) => ({ ...range, start: this.offsets.get(placeOf(range)) ?? 0 }));
    for await (const batch of this.#log.follow(ranges, signal)) this.#take(batch);
  }

  #startOf(range: OffsetRange, mostOfAny: number): number {
    const kind = kindOfTopic(this.#log.nameOf(range));
    const partitions = this.#ranges.filter(({ topic }) => topic === range.topic).length;
    const most = Math.min(mostOfAny, MOST[kind ? KINDS[kind].keeps : 'passing']);
    const earliest = Math.max(range.start, range.end - Math.ceil(most / partitions));
    const saved = this.offsets.get(placeOf(range)) ?? range.start;
    if (kind === 'alarm' && saved < range.start) {
      const message = `Retention removed alarms from ${placeOf(range)} while the gateway was down.`;
      this.loss = { atMs: Date.now(), message };
    }
    if (kind && saved < earliest && KINDS[kind].keeps !== 'forever')
      this.#plant.forget(kind, (asset) => partitionOf(asset, partitions) === range.partition);
    return Math.max(earliest, nextOffset(range, this.offsets));
  }

  #take(batch: Batch): void {
    if (batch.next) this.offsets.set(batch.next.place, batch.next.offset);
    for (const record of batch.records) {
      if (record.kind === 'dead_letter' && record.reason === 'expired')
        this.loss = { atMs: Date.now(), message: `${placeOf(record)}: ${record.message}` };
    }
    this.#plant.apply({ ...batch, records: batch.records.filter((record) => this.#isNews(record)) });
    if (!this.#plant.hasLeftOut || this.#hasWarned) return;
    this.#hasWarned = true;
    this.#reporter.warn(
      `left out records: a gateway shows up to ${MAX_NAMES} assets and sensors. Split the site into namespaces.`,
    );
  }

  /** The gateway's own alarms come back to it, by when it may know better. */
  #isNews(record: AnyRecord): boolean {
    const skipped = this.raisesHealthAlarms ? 'alarm' : 'command';
    return !(record.kind === skipped && isHealthRule(record.rule));
  }
}

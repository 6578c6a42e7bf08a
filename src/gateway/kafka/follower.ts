/** Feeds the plant from the topics: first what it has missed, then what comes. */
import { messageOf } from '../../errors.ts';
import type { AnyRecord } from '../../records/generated.ts';
import type { Reporter } from '../../reporter.ts';
import { decodeRecord } from '../../runtime/codec.ts';
import type { Rd } from '../../runtime/kafka/client.ts';
import { type Cluster, type OffsetRange, partitionsOf, placeOf } from '../../runtime/kafka/cluster.ts';
import { Fetcher } from '../../runtime/kafka/fetcher.ts';
import { partitionOf } from '../../runtime/kafka/partitioner.ts';
import { readRanges } from '../../runtime/kafka/read-topic.ts';
import { DEAD_LETTERS, dataTopic, type TopicPlan } from '../../runtime/kafka/topics.ts';
import { isHealthRule } from '../../views/current/health-rules.ts';
import { MAX_NAMES, type Plant } from '../../views/current/plant.ts';
import type { SensorView } from '../../views/current/sensor-view.ts';
import type { Pipeline } from '../health.ts';

interface Followed extends TopicPlan {
  /** The most messages that a start reads, over all partitions. Topics of changes alone are small, and read whole. */
  readonly most: number;
  /** What may be out of date if more than that was missed. Unknown is better than wrong. */
  readonly forgets?: Partial<SensorView>;
}

export const FOLLOWED: readonly Followed[] = [
  { ...dataTopic('event'), most: 12_000, forgets: { rate: null } },
  { ...dataTopic('state'), most: 120_000, forgets: { state: null } },
  { ...dataTopic('transition'), most: 120_000, forgets: { chain: null } },
  { ...dataTopic('diagnosis'), most: 120_000, forgets: { diagnoses: [] } },
  { ...dataTopic('stage'), most: 120_000, forgets: { stages: [] } },
  // An index comes only with an event, so one that was forgotten might stay unknown for months.
  { ...dataTopic('damage'), most: 120_000 },
  { ...dataTopic('location'), most: 12_000 },
  { ...dataTopic('condition'), most: Number.POSITIVE_INFINITY },
  { ...dataTopic('alarm'), most: Number.POSITIVE_INFINITY },
  { name: DEAD_LETTERS, keeps: 'passing', most: 600 },
];

/** How many messages of each topic a start reads again, over all partitions, for the dashboard's history. */
const RECALLED = 12_000;
const WARNING_MS = 10_000;

export class Follower {
  /** The next offset to read in each partition. */
  readonly offsets: Map<string, number>;
  loss: Pipeline['loss'];
  readonly #cluster: Cluster;
  readonly #plant: Plant;
  readonly #partitions: number;
  readonly #reporter: Reporter;
  #warnedAtMs = Number.NEGATIVE_INFINITY;

  constructor(
    cluster: Cluster,
    plant: Plant,
    partitions: number,
    offsets: Map<string, number>,
    reporter: Reporter,
  ) {
    this.offsets = offsets;
    this.#cluster = cluster;
    this.#plant = plant;
    this.#partitions = partitions;
    this.#reporter = reporter;
  }

  /** Reads up to what is committed now. */
  async catchUp(): Promise<void> {
    const ranges = await this.#cluster.ranges(this.#places(), 'committed');
    const unread = ranges.map((range) => ({ ...range, start: this.#startOf(range) }));
    for await (const messages of readRanges(this.#cluster, unread)) {
      // The broker's clock tells how old the data is.
      for (const message of messages) this.#take(message, Math.min(message.timestamp ?? 0, Date.now()), true);
    }
    for (const range of ranges) this.offsets.set(placeOf(range), range.end);
  }

  /** Follows the topics until the signal aborts. The client rides out a broker's absence by itself. */
  async follow(signal: AbortSignal): Promise<void> {
    const fetcher = await Fetcher.open(this.#cluster, { 'group.id': this.#cluster.named('reader') });
    try {
      fetcher.consumer.assign(
        this.#places().map((place) => ({ ...place, offset: this.offsets.get(placeOf(place)) ?? 0 })),
      );
      while (!signal.aborted)
        for (const message of await fetcher.poll(200)) this.#take(message, Date.now(), false);
    } finally {
      await fetcher.close();
    }
  }

  #places(): Rd.TopicPartition[] {
    return FOLLOWED.flatMap(({ name }) => partitionsOf(this.#cluster.named(name), this.#partitions));
  }

  #startOf(range: OffsetRange): number {
    const { topic, partition, start, end } = range;
    const { name, most, forgets } =
      FOLLOWED.find(({ name }) => this.#cluster.named(name) === topic) ?? FOLLOWED[0];
    const back = (messages: number): number => Math.max(start, end - Math.ceil(messages / this.#partitions));
    const saved = this.offsets.get(placeOf(range));
    // An offset past the end is from a topic that was deleted since.
    const next = saved === undefined || saved > end ? start : saved;
    if (next < start && name === 'alarms') {
      this.loss = {
        atMs: Date.now(),
        message: `Retention removed alarms from ${placeOf(range)} while the gateway was down.`,
      };
    }
    if (next < back(most)) {
      const affected = this.#plant.sensors.filter(
        ({ asset }) => partitionOf(asset, this.#partitions) === partition,
      );
      for (const view of affected) Object.assign(view, forgets);
    }
    this.offsets.set(placeOf(range), next);
    return Math.max(back(most), Math.min(next, back(RECALLED)));
  }

  #take(message: Rd.Message, atMs: number, isCatchingUp: boolean): void {
    const isOld = isCatchingUp && message.offset < (this.offsets.get(placeOf(message)) ?? 0);
    if (!isOld) this.offsets.set(placeOf(message), message.offset + 1);
    const topic = message.topic.slice(this.#cluster.named('').length);
    const record = this.#decode(message);
    if (record?.kind === 'dead_letter' && record.reason === 'expired' && !isOld) {
      this.loss = { atMs: Date.now(), message: `${placeOf(record)}: ${record.message}` };
    }
    if (!record || !('asset' in record && 'timeUs' in record)) return;
    if (!this.#plant.hasRoomFor(record)) {
      this.#warnOf(
        message,
        `A gateway shows up to ${MAX_NAMES} assets and sensors. Split the site into namespaces.`,
      );
    }
    // The gateway's own alarms come back to it, by when it may know better.
    const isEcho = record.kind === 'alarm' && isHealthRule(record.rule);
    if (!isOld && !isEcho) this.#plant.add(topic, record, atMs);
    else if (isCatchingUp) this.#plant.recall(topic, record);
  }

  #decode(message: Rd.Message): AnyRecord | undefined {
    try {
      return decodeRecord(message.value ?? Buffer.alloc(0));
    } catch (error) {
      this.#warnOf(message, messageOf(error));
      return undefined;
    }
  }

  #warnOf(message: Rd.Message, problem: string): void {
    if (Date.now() - this.#warnedAtMs < WARNING_MS) return;
    this.#warnedAtMs = Date.now();
    this.#reporter.warn(`left out ${placeOf(message)} offset ${message.offset}: ${problem}`);
  }
}

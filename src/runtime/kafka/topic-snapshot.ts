/** Reads a selection of a topic outside any group, so that no live offset moves. */
import { timeText } from '../../records/event-time.ts';
import type { AnyRecord } from '../../records/generated.ts';
import { isSelected, type Selection } from '../../records/selection.ts';
import type { StreamRecord } from '../../records/stream.ts';
import { type Reporter, silent } from '../../reporter.ts';
import { type PublishTime, publishTimeUs, Silences } from '../silences.ts';
import type { Cluster, OffsetRange } from './cluster.ts';
import { partitionOf } from './partitioner.ts';
import { readRecords } from './read-records.ts';
import { committedRanges } from './read-topic.ts';

/** What a topic had committed at one moment. It reads the same however much is written later. */
export class TopicSnapshot {
  /** Once it is read: in words, each part of the selection that retention has removed. */
  readonly losses: string[] = [];
  readonly #cluster: Cluster;
  readonly #topic: string;
  readonly #ranges: readonly OffsetRange[];
  readonly #selection: Selection;

  static async of(cluster: Cluster, topic: string, selection: Selection): Promise<TopicSnapshot> {
    return new TopicSnapshot(cluster, topic, await committedRanges(cluster, topic), selection);
  }

  private constructor(cluster: Cluster, topic: string, ranges: readonly OffsetRange[], selection: Selection) {
    this.#cluster = cluster;
    this.#topic = topic;
    this.#ranges = ranges;
    this.#selection = selection;
  }

  /**
   * The order is always the same, so that a seed fixes a model. It is one partition after another, or
   * `byTime` all of them merged, which takes a consumer for each.
   */
  async *records(
    reporter: Reporter,
    order: 'byPartition' | 'byTime' = 'byPartition',
  ): AsyncGenerator<StreamRecord> {
    const bar = reporter.progress(
      `Reading ${this.#ranges[0].topic}`,
      this.#ranges.reduce((sum, { start, end }) => sum + end - start, 0),
    );
    let read = 0;
    const streams = this.#ranges.map((range) =>
      this.#read(range, { ...reporter, progress: silent.progress }, (count) => {
        read += count;
        bar.update(read);
      }),
    );
    try {
      if (order === 'byTime') yield* mergedByTime(streams);
      else for (const stream of streams) yield* stream;
    } finally {
      await Promise.all(streams.map((stream) => stream.return(undefined)));
      bar.stop();
    }
    for (const loss of this.losses) reporter.warn(loss);
  }

  async *#read(
    range: OffsetRange,
    reporter: Reporter,
    onRead: (count: number) => void,
  ): AsyncGenerator<StreamRecord> {
    const oldestUs = new Map<string, number>();
    const silences = new Silences();
    const appended = new Map<AnyRecord, number | undefined>();
    const publishedUs: PublishTime = (record) => publishTimeUs(this.#topic, appended.get(record));
    for await (const batch of readRecords(this.#cluster, [range], reporter, (...entry) =>
      appended.set(...entry),
    )) {
      const records = batch.filter(
        (record): record is StreamRecord => 'asset' in record && 'timeUs' in record,
      );
      for (const part of silences.parts(records, publishedUs)) {
        for (const record of part) {
          if (!oldestUs.has(record.asset)) oldestUs.set(record.asset, record.timeUs);
          if (record.kind === 'event') record.inhibited = silences.isInhibited(record);
          if (this.#selects(record)) yield record;
        }
      }
      appended.clear();
      onRead(batch.length);
    }
    if (range.start > 0) this.#noteLosses(range, oldestUs);
  }

  /** An inhibit is dated by the wall clock, and may cover events of any time. */
  #selects(record: StreamRecord): boolean {
    const isInhibit = record.kind === 'command' && ['inhibit', 'release'].includes(record.action);
    return isSelected(record, isInhibit ? { assets: this.#selection.assets } : this.#selection);
  }

  /** Retention cuts a partition from its start, so an asset's history is whole from its oldest record on. */
  #noteLosses({ topic, partition }: OffsetRange, oldestUs: ReadonlyMap<string, number>): void {
    const { fromUs = -Infinity, assets } = this.#selection;
    const removed = (what: string): number => this.losses.push(`Retention has removed ${what}.`);
    const concerned = assets?.filter(
      (asset) => oldestUs.has(asset) || partitionOf(asset, this.#ranges.length) === partition,
    );
    if (!concerned && oldestUs.size === 0) removed(`all that partition ${partition} of ${topic} held`);
    for (const asset of concerned ?? oldestUs.keys()) {
      const timeUs = oldestUs.get(asset);
      if (timeUs === undefined) removed(`whatever ${topic} held of ${asset}`);
      else if (timeUs > fromUs) removed(`whatever ${topic} held of ${asset} before ${timeText(timeUs)}`);
    }
  }
}

async function* mergedByTime(streams: readonly AsyncIterator<StreamRecord>[]): AsyncGenerator<StreamRecord> {
  const heads = new Map<AsyncIterator<StreamRecord>, StreamRecord>();
  const advance = async (stream: AsyncIterator<StreamRecord>): Promise<void> => {
    const next = await stream.next();
    if (next.done) heads.delete(stream);
    else heads.set(stream, next.value);
  };
  for (const stream of streams) await advance(stream);
  while (heads.size > 0) {
    const [stream, record] = [...heads].reduce((a, b) => (b[1].timeUs < a[1].timeUs ? b : a));
    yield record;
    await advance(stream);
  }
}

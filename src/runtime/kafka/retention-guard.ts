import { setTimeout as sleep } from 'node:timers/promises';
import type { Reporter } from '../../reporter.ts';
import { type Cluster, partitionsOf, placeOf } from './cluster.ts';
import { ReaderOffsets } from './reader-offsets.ts';
import { RAW_CAP_BYTES } from './topics.ts';

const RAW_TOPICS = ['waveforms', 'spectra', 'segments'];
/** Spectra are up to a quarter larger than their samples, and some more is sent between two checks. */
const USABLE_SHARE = 0.7;
const CHECKS_PER_CAP = 64;
const RECHECK_MS = 500;

/** Holds a publisher back before the byte cap of a raw topic would remove samples that nobody has read. */
export class RetentionGuard {
  readonly #cluster: Cluster;
  readonly #partitions: number;
  readonly #reporter: Reporter;
  readonly #capBytes: number;
  #bytes = 0;
  #messages = 0;
  #hasTold = false;

  constructor(cluster: Cluster, partitions: number, reporter: Reporter, capBytes = RAW_CAP_BYTES) {
    this.#cluster = cluster;
    this.#partitions = partitions;
    this.#reporter = reporter;
    this.#capBytes = capBytes;
  }

  /** Counts a message that was sent, and resolves when there is room for more. */
  async after(messageBytes: number): Promise<void> {
    this.#bytes += messageBytes;
    this.#messages++;
    if (this.#bytes < this.#capBytes / CHECKS_PER_CAP) return;
    // Kafka tells offsets and not bytes, so what is unread is taken to be like what was just sent.
    const mostUnread = (USABLE_SHARE * this.#capBytes) / (this.#bytes / this.#messages);
    this.#bytes = this.#messages = 0;
    for (;;) {
      const behind = (await this.#backlogs(mostUnread)).find(({ unread }) => unread > mostUnread);
      if (!behind) return;
      if (!this.#hasTold) {
        this.#reporter.warn(
          `${behind.place} is nearly full of records that ${behind.reader} has yet to read. ` +
            'Publishing goes on only as fast as they are read: make sure that `crackle run` is running.',
        );
      }
      this.#hasTold = true;
      await sleep(RECHECK_MS, undefined, { signal: this.#cluster.patience.signal });
    }
  }

  /** In the partitions that hold more than this many offsets at all. */
  async #backlogs(least: number): Promise<{ place: string; reader: string; unread: number }[]> {
    const cluster = this.#cluster;
    const { partitions: existing } = await cluster.describe();
    const topics = RAW_TOPICS.map((name) => cluster.named(name)).filter((topic) => existing.has(topic));
    const ranges = await cluster.ranges(
      topics.flatMap((topic) => partitionsOf(topic, this.#partitions)),
      'written',
    );
    const large = ranges.filter(({ start, end }) => end - start > least);
    if (large.length === 0) return [];
    const groups = new ReaderOffsets(cluster);
    const offsets = await groups.read(existing).finally(() => groups.close());
    return large.flatMap(({ start, end, ...partition }) => {
      const place = placeOf(partition);
      const readers = offsets.filter((offset) => placeOf(offset) === place);
      if (readers.length === 0) return [{ place, reader: 'a worker', unread: end - start }];
      return readers.map(({ group, offset }) => ({
        place,
        reader: `the group ${group}`,
        unread: end - Math.max(start, offset),
      }));
    });
  }
}

import { type Changelog, readChangelog } from './changelog.ts';
import { type Cluster, partitionsOf } from './cluster.ts';
import type { GroupOffset, GroupOffsets } from './group-offsets.ts';
import type { Placement } from './layout.ts';
import { nextOffset, savedPosition } from './position.ts';
import { changelogOf } from './topics.ts';

/** What a namespace's stages have saved and how far they have read. It asks the brokers for each thing once. */
export class Survey {
  /** The numbers of a topic's partitions. */
  readonly partitions: readonly number[];
  readonly #cluster: Cluster;
  readonly #groups: GroupOffsets;
  readonly #topics: ReadonlyMap<string, number>;
  readonly #changelogs = new Map<string, Map<number, Changelog>>();
  #offsets?: GroupOffset[];

  /** `topics` is how many partitions each topic of the cluster has. */
  constructor(cluster: Cluster, groups: GroupOffsets, topics: ReadonlyMap<string, number>) {
    this.#cluster = cluster;
    this.#groups = groups;
    this.#topics = topics;
    this.partitions = Array.from({ length: topics.get(cluster.named('waveforms')) ?? 0 }, (_, at) => at);
  }

  /** Every stage that a worker's topology has ever had. */
  get stages(): string[] {
    const prefix = this.#cluster.named(changelogOf(''));
    return [...this.#topics.keys()]
      .flatMap((topic) => (topic.startsWith(prefix) ? topic.slice(prefix.length) : []))
      .filter((stage) => !stage.includes('.'));
  }

  hasTopic(name: string): boolean {
    return this.#topics.has(this.#cluster.named(name));
  }

  async changelog(stage: string): Promise<ReadonlyMap<number, Changelog>> {
    const partitions = this.hasTopic(changelogOf(stage)) ? this.partitions : [];
    const changelog = this.#changelogs.get(stage) ?? (await readChangelog(this.#cluster, stage, partitions));
    this.#changelogs.set(stage, changelog);
    return changelog;
  }

  /** Those on one topic, or on all. */
  async groupOffsets(stage: string, topic?: string): Promise<GroupOffset[]> {
    // A broker that did not answer would make its groups' offsets look expired, and this fails then.
    if (!this.#offsets) await this.#groups.withMembers();
    this.#offsets ??= await this.#groups.read(this.#topics);
    return this.#offsets
      .filter(({ group }) => group === this.#cluster.named(stage))
      .filter((offset) => topic === undefined || offset.topic === this.#cluster.named(topic));
  }

  /** An operator's next offset in each partition. */
  async nextOffsets(placement: Placement): Promise<number[]> {
    const { stage, reads } = placement;
    const changelog = await this.changelog(stage);
    const committed = await this.groupOffsets(stage, reads);
    return this.partitions.map((partition) =>
      nextOffset(
        placement,
        partition,
        savedPosition(reads, changelog.get(partition)),
        committed.find((one) => one.partition === partition)?.offset,
      ),
    );
  }

  /** Where each partition of a topic ends. */
  async ends(topic: string): Promise<number[]> {
    if (!this.hasTopic(topic)) return this.partitions.map(() => 0);
    const places = partitionsOf(this.#cluster.named(topic), this.partitions.length);
    return (await this.#cluster.ranges(places, 'committed')).map(({ end }) => end);
  }
}

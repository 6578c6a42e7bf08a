import type { Cluster } from './cluster.ts';
import { type GroupOffset, GroupOffsets } from './group-offsets.ts';
import { LAYOUT_TOPIC, LayoutReader, type Placement } from './layout.ts';
import { Survey } from './survey.ts';

/**
 * How far each topic's readers have come. A group's offsets alone do not tell: they expire while its workers are down,
 * and they stay on a topic that its stage no longer reads.
 */
export class ReaderOffsets {
  readonly #cluster: Cluster;
  readonly #groups: GroupOffsets;
  readonly #layouts: LayoutReader;
  /** For the stages whose groups have no offsets. What they have saved cannot change until they have some. */
  readonly #surveys = new Map<string, Survey>();

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
    this.#groups = new GroupOffsets(cluster);
    this.#layouts = new LayoutReader(cluster);
  }

  /** `topics` is how many partitions each topic of the cluster has. A reader that has not begun is left out. */
  async read(topics: ReadonlyMap<string, number>): Promise<GroupOffset[]> {
    const cluster = this.#cluster;
    const committed = await this.#groups.read(topics);
    const layout = topics.has(cluster.named(LAYOUT_TOPIC.name)) && (await this.#layouts.read('committed'));
    if (!layout || layout.number === 0) return committed;

    const survey = new Survey(cluster, this.#groups, topics);
    const stageGroups = survey.stages.map((stage) => cluster.named(stage));
    const readers = new Map<string, GroupOffset>();
    for (const placement of layout.placements) {
      if (placement.status === 'removed' || !survey.hasTopic(placement.reads)) continue;
      const [group, topic] = [cluster.named(placement.stage), cluster.named(placement.reads)];
      const own = committed.filter((one) => one.group === group);
      if (own.length > 0) this.#surveys.delete(placement.stage);
      const offsets = own.length > 0 ? [] : await this.#saved(placement, survey);
      for (const one of own) if (one.topic === topic) offsets[one.partition] = one.offset;
      for (const partition of survey.partitions) {
        const offset = offsets[partition] ?? placement.starts[partition] ?? 0;
        const key = `${group} ${topic} ${partition}`;
        if (offset < (readers.get(key)?.offset ?? Number.POSITIVE_INFINITY))
          readers.set(key, { group, topic, partition, offset });
      }
    }
    return [
      ...[...readers.values()].filter(({ offset }) => offset > 0),
      ...committed.filter(({ group }) => !stageGroups.includes(group)),
    ];
  }

  close(): Promise<unknown> {
    return this.#groups.close();
  }

  #saved(placement: Placement, fresh: Survey): Promise<number[]> {
    const survey = this.#surveys.get(placement.stage) ?? fresh;
    this.#surveys.set(placement.stage, survey);
    return survey.nextOffsets(placement);
  }
}

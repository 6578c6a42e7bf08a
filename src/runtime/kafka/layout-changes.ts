/** What becomes of an operator's position and state when it is added to a namespace, removed from it or moved. */
import { sharedStore } from '../task.ts';
import type { Dataflow } from '../topology.ts';
import type { Outgoing } from './batch.ts';
import { broughtStore, copyOfStore } from './changelog.ts';
import type { Cluster } from './cluster.ts';
import { type Layout, newPlacement, type Place, type Placement, placementOf, placesOf } from './layout.ts';
import { positionKey } from './position.ts';
import type { Survey } from './survey.ts';
import { changelogOf } from './topics.ts';

/** The operators that a topology brings to a layout, or brings back. */
export function added(topology: Dataflow, layout: Layout): Place[] {
  return placesOf(topology).filter(
    ({ name }) => (placementOf(name, layout)?.status ?? 'removed') === 'removed',
  );
}

/**
 * The operators that the earlier workers of these stages knew, and this topology lacks. One that they never knew
 * belongs to workers with a topology of their own, which may only be down.
 */
export function removed(topology: Dataflow, ownStages: readonly string[], layout: Layout): Placement[] {
  const own = topology.nodes.filter(({ stage }) => ownStages.includes(stage));
  const earlierStages = [...ownStages, ...own.map(({ name }) => placementOf(name, layout)?.stage)];
  const known = Object.entries(layout.known).flatMap(([stage, names]) =>
    earlierStages.includes(stage) ? names : [],
  );
  return layout.placements
    .filter(({ name, status }) => status !== 'removed' && topology.nodes.every((node) => node.name !== name))
    .filter(({ name, stage }) => known.includes(name) || ownStages.includes(stage));
}

/** The next layout, and the copies of state that must be committed with it. */
export class LayoutChange {
  readonly copies: Outgoing[] = [];
  readonly #cluster: Cluster;
  readonly #survey: Survey;
  readonly #topology: Dataflow;
  readonly #before: Layout;
  readonly #placements: Map<string, Placement>;
  /** The flows that have their shared store, as `STAGE TOPIC`. */
  readonly #flows: Set<string>;

  constructor(cluster: Cluster, survey: Survey, topology: Dataflow, before: Layout) {
    this.#cluster = cluster;
    this.#survey = survey;
    this.#topology = topology;
    this.#before = before;
    this.#placements = new Map(before.placements.map((placement) => [placement.name, placement]));
    this.#flows = new Set(this.#running.map(({ stage, flow }) => `${stage} ${flow}`));
  }

  get layout(): Layout {
    return { ...this.#before, number: this.#before.number + 1, placements: [...this.#placements.values()] };
  }

  mark(placement: Placement, status: Placement['status']): void {
    this.#placements.set(placement.name, { ...placement, status });
  }

  /** One that comes back does so in its old place, where its state is. It is moved from there like any other. */
  async add(place: Place): Promise<void> {
    const old = placementOf(place.name, this.#before);
    if (!old && (await this.#isLeftByRelease(place))) {
      this.#placements.set(place.name, newPlacement(place));
      return;
    }
    const present = await this.#present({ ...place, reads: (old ?? place).reads });
    const own = old && (await this.#survey.nextOffsets(old));
    // A rule says only once that it has tripped or cleared, so whoever follows its conditions must miss none.
    const missesNothing = own && this.#topology.topics.get(place.reads) === 'condition';
    const starts = missesNothing ? own : furthest([present.offsets, own ?? []]);
    this.#placements.set(place.name, newPlacement(old ?? place, starts, this.layout.number));
    if (!missesNothing) await this.#openFlow(old ?? place, present.neighbour);
  }

  /** No worker may be running the stage that it leaves. */
  async move(from: Placement, to: Place): Promise<void> {
    // An offset means nothing in another topic.
    const { offsets: starts, neighbour } =
      from.reads === to.reads
        ? { offsets: await this.#survey.nextOffsets(from), neighbour: from }
        : await this.#present(to);
    this.#placements.set(to.name, { ...newPlacement(to, starts, this.layout.number), isMoved: true });
    if (from.stage !== to.stage) await this.#copyStore([from.stage, from.name], [to.stage, to.name]);
    const shared = neighbour ?? from;
    await this.#copyStore([shared.stage, sharedStore(shared.flow)], [to.stage, broughtStore(to.name)]);
    await this.#openFlow(to, neighbour);
  }

  /** Whether Crackle 0.1.0 was the last to run this flow, in a stage that the first layout's topology did not have. */
  async #isLeftByRelease({ stage, reads }: Place): Promise<boolean> {
    if (this.#before.placements.some((placement) => placement.stage === stage)) return false;
    const changelogs = [...(await this.#survey.changelog(stage)).values()];
    const hasPosition = changelogs.some((changelog) => changelog.has(positionKey(reads)));
    return !hasPosition && (await this.#survey.groupOffsets(stage, reads)).length > 0;
  }

  get #running(): Placement[] {
    return this.#before.placements.filter(({ status }) => status !== 'removed');
  }

  /**
   * Where history ends for a new reader of a topic: where its own stage has got to in it, else any stage, else at the
   * topic's end. So it reads what has waited for the workers. `neighbour` is an operator that is at that point.
   */
  async #present({ stage, reads }: Place): Promise<{ offsets: number[]; neighbour?: Place }> {
    const all = this.#running.filter((placement) => placement.reads === reads && placement.flow === reads);
    const own = all.filter((placement) => placement.stage === stage);
    const readers = own.length > 0 ? own : all;
    if (readers.length === 0) {
      const writer = this.#topology.nodes.find(({ writes }) => writes === reads);
      const neighbour = writer && placementOf(writer.name, this.#before);
      return { offsets: await this.#survey.ends(reads), neighbour };
    }
    const positions: number[][] = [];
    for (const reader of readers) positions.push(await this.#survey.nextOffsets(reader));
    const totals = positions.map((offsets) => offsets.reduce((sum, offset) => sum + offset, 0));
    return { offsets: furthest(positions), neighbour: readers[totals.indexOf(Math.max(...totals))] };
  }

  /** A new flow has missed the commands before its start, so it takes what its neighbour's flow knows of them. */
  async #openFlow({ stage, flow }: Place, neighbour?: Place): Promise<void> {
    if (!neighbour || this.#flows.has(`${stage} ${flow}`)) return;
    this.#flows.add(`${stage} ${flow}`);
    await this.#copyStore([neighbour.stage, sharedStore(neighbour.flow)], [stage, sharedStore(flow)]);
  }

  async #copyStore([fromStage, fromStore]: string[], [toStage, toStore]: string[]): Promise<void> {
    const source = await this.#survey.changelog(fromStage);
    const target = await this.#survey.changelog(toStage);
    const topic = this.#cluster.named(changelogOf(toStage));
    for (const partition of this.#survey.partitions) {
      const copy = copyOfStore(fromStore, source.get(partition), toStore, target.get(partition));
      for (const [key, { value }] of copy) this.copies.push({ topic, partition, key, value });
    }
  }
}

function furthest(positions: readonly (readonly number[])[]): number[] {
  return positions[0].map((_, partition) => Math.max(...positions.map((offsets) => offsets[partition] ?? 0)));
}

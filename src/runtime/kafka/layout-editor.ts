/** Brings a namespace's layout in line with a worker's topology. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { Reporter } from '../../reporter.ts';
import type { Dataflow } from '../topology.ts';
import { isClientError } from './client.ts';
import type { Cluster } from './cluster.ts';
import { firstPlacements } from './first-layout.ts';
import { isForbidden } from './forbidden.ts';
import { GroupOffsets } from './group-offsets.ts';
import {
  LAYOUT_TOPIC,
  type Layout,
  LayoutReader,
  layoutMessage,
  misplaced,
  type Placement,
  placementOf,
  placesOf,
} from './layout.ts';
import { added, LayoutChange, removed } from './layout-changes.ts';
import { Survey } from './survey.ts';
import { ensureTopics, topicsOf } from './topics.ts';
import { Transactions } from './transactions.ts';

/** Long enough to copy a large stage's state. */
const TRANSACTION_MS = 30_000;
const ATTEMPTS = 10;
/** Workers that start together shut each other out, so each tries again after a random pause. */
const PAUSE_MS = 500;

interface Edit {
  readonly groups: GroupOffsets;
  /** A change to the layout as it stands, which `commit` makes. */
  begin(): Promise<LayoutChange>;
  commit(change: Pick<LayoutChange, 'layout' | 'copies'>): Promise<void>;
}

export class LayoutEditor {
  readonly topology: Dataflow;
  readonly #cluster: Cluster;
  readonly #reporter: Reporter;
  readonly #reader: LayoutReader;
  #moving?: Promise<void>;

  constructor(cluster: Cluster, topology: Dataflow, reporter: Reporter) {
    this.topology = topology;
    this.#cluster = cluster;
    this.#reporter = reporter;
    this.#reader = new LayoutReader(cluster);
  }

  read(): Promise<Layout> {
    return this.#reader.read('written');
  }

  /**
   * Makes the topics, and records the operators that the topology adds and removes. A worker does this once, before it
   * processes anything, so that nothing it writes counts as history.
   */
  async introduce(ownStages: readonly string[]): Promise<void> {
    const [cluster, topology] = [this.#cluster, this.topology];
    const names = topology.nodes.map(({ name }) => name).sort();
    const known = Object.fromEntries(ownStages.map((stage) => [stage, names]));
    await ensureTopics(cluster, [LAYOUT_TOPIC]);
    await this.#edit(
      (layout) => layout.number === 0,
      async ({ groups, commit }) => {
        const placements = await firstPlacements(
          cluster,
          await this.#survey(groups),
          topology,
          this.#reporter,
        );
        await commit({ layout: { number: 1, placements, known }, copies: [] });
      },
    );
    // Only now, as the first layout goes by the topics that it finds.
    await ensureTopics(cluster, topicsOf(topology));
    await this.#edit(
      (layout) =>
        added(topology, layout).length + removed(topology, ownStages, layout).length > 0 ||
        ownStages.some((stage) => String(layout.known[stage]) !== String(names)),
      async ({ begin, commit }, layout) => {
        const change = await begin();
        for (const place of added(topology, layout)) await change.add(place);
        for (const placement of removed(topology, ownStages, layout)) change.mark(placement, 'removed');
        await commit({
          layout: { ...change.layout, known: { ...layout.known, ...known } },
          copies: change.copies,
        });
      },
    );
  }

  /** Moves the operators whose earlier stages have no worker now, and gives the layout. */
  async settle(): Promise<Layout> {
    // A worker's stages share one attempt.
    this.#moving ??= this.#move().finally(() => {
      this.#moving = undefined;
    });
    await this.#moving;
    return this.read();
  }

  #move(): Promise<void> {
    return this.#edit(
      async (layout, groups) => (await this.#movable(layout, groups)).length > 0,
      async ({ groups, begin, commit }, layout) => {
        // 1. From this commit on, a worker that joins one of their stages leaves them alone.
        const notice = await begin();
        for (const placement of await this.#movable(layout, groups)) notice.mark(placement, 'leaving');
        await commit(notice);

        // 2. One that joined just before would show in its group. Where none does, state and position are final.
        const free = await this.#movable(notice.layout, groups);
        const change = await begin();
        for (const to of placesOf(this.topology)) {
          const from = placementOf(to.name, notice.layout);
          if (from?.status === 'leaving' && free.includes(from)) await change.move(from, to);
        }
        await commit(change);
      },
    );
  }

  async #movable(layout: Layout, groups: GroupOffsets): Promise<Placement[]> {
    const waiting = misplaced(this.topology, layout);
    const busy = waiting.length > 0 ? await groups.withMembers() : [];
    return waiting.filter(({ stage }) => !busy.includes(this.#cluster.named(stage)));
  }

  /** Every worker edits under the same transactional id, so the brokers refuse all but the last to begin. */
  async #edit(
    isNeeded: (layout: Layout, groups: GroupOffsets) => boolean | Promise<boolean>,
    work: (edit: Edit, layout: Layout) => Promise<void>,
  ): Promise<void> {
    const cluster = this.#cluster;
    const { signal = new AbortController().signal } = cluster.patience;
    for (let attempt = 1; ; attempt++) {
      const groups = new GroupOffsets(cluster);
      let opened: Transactions | undefined;
      let isEditing = false;
      try {
        // This does not wait for the edit of a worker that died: opening aborts that.
        if (!(await isNeeded(await this.#reader.read('committed'), groups))) return;
        isEditing = true;
        const transactions = await Transactions.open(
          cluster,
          cluster.named(LAYOUT_TOPIC.name),
          TRANSACTION_MS,
          signal,
        );
        opened = transactions;
        let layout = await this.read();
        if (!(await isNeeded(layout, groups))) return;
        const edit: Edit = {
          groups,
          begin: async () => new LayoutChange(cluster, await this.#survey(groups), this.topology, layout),
          async commit(change) {
            await transactions.commit([...change.copies, layoutMessage(cluster, change.layout)]);
            layout = change.layout;
          },
        };
        await work(edit, layout);
        // Its marker may still be on its way, and the next edit must see it.
        await this.read();
        return;
      } catch (error) {
        if (!isEditing || !isClientError(error) || isForbidden(error) || attempt === ATTEMPTS) throw error;
      } finally {
        await Promise.all([groups.close(), opened?.close()]);
      }
      await sleep(PAUSE_MS * attempt * Math.random(), undefined, { signal });
    }
  }

  async #survey(groups: GroupOffsets): Promise<Survey> {
    return new Survey(this.#cluster, groups, (await this.#cluster.describe()).partitions);
  }
}

/** Where each operator of a namespace runs. Workers go by this, so that two stages never run the same operator. */
import type { ChangelogEntry } from '../../records/generated.ts';
import { encodeRecord } from '../codec.ts';
import { type Dataflow, nodesOf, type Stage } from '../topology.ts';
import type { Outgoing } from './batch.ts';
import { jsonEntry, readJsonEntry } from './changelog.ts';
import type { Rd } from './client.ts';
import type { Cluster } from './cluster.ts';
import { readRanges } from './read-topic.ts';
import type { TopicPlan } from './topics.ts';

/** No topology can name a topic with a dot. */
export const LAYOUT_TOPIC: TopicPlan = { name: 'operators.layout', keeps: 'latest' };
const PARTITION = 0;
const VERSION = 1;

/** An operator's place in a topology. */
export interface Place {
  readonly name: string;
  readonly stage: string;
  readonly reads: string;
  /** The topic of its flow. It differs from `reads` if the operator is fused to the one before. */
  readonly flow: string;
}

export interface Placement extends Place {
  /** In each partition of `reads`, the offset at which it took this place. */
  readonly starts: readonly number[];
  /** The number of the layout that put it here. */
  readonly since: number;
  /** Whether it goes on from another place, exactly at `starts`. A new operator starts no earlier than its flow. */
  readonly isMoved: boolean;
  /** A worker that joins the stage does not take up an operator that is `leaving`. */
  readonly status: 'placed' | 'leaving' | 'removed';
}

export interface Layout {
  /** Rises with every change. It is 0 until a worker has started. */
  readonly number: number;
  readonly placements: readonly Placement[];
  /** For each stage, all the operators in the topology of its latest worker. */
  readonly known: Readonly<Record<string, readonly string[]>>;
}

export function placesOf({ stages }: Pick<Dataflow, 'stages'>): Place[] {
  return stages.flatMap(({ name: stage, flows }) =>
    flows.flatMap((flow) =>
      nodesOf(flow).map(({ name, reads }) => ({ name, stage, reads, flow: flow.topic })),
    ),
  );
}

export function newPlacement(place: Place, starts: readonly number[] = [], since = 1): Placement {
  return { ...place, starts, since, isMoved: false, status: 'placed' };
}

export function placementOf(name: string, { placements }: Layout): Placement | undefined {
  return placements.find((placement) => placement.name === name);
}

/** The operators that are not yet where the topology wants them, as they are placed now. */
export function misplaced(topology: Dataflow, layout: Layout): Placement[] {
  return placesOf(topology).flatMap(({ name, stage, reads, flow }) => {
    const now = placementOf(name, layout);
    const isThere = now?.stage === stage && now.reads === reads && now.flow === flow;
    return !now || (isThere && now.status !== 'leaving') ? [] : now;
  });
}

/**
 * What a worker may run of a stage. Nothing while the stage has an operator to give up: workers of the earlier topology
 * run it until the last of them stops. Otherwise all but the operators that another stage still has.
 */
export function runnablePart(stage: Stage, topology: Dataflow, layout: Layout): Stage {
  const awaited = misplaced(topology, layout);
  if (awaited.some((placement) => placement.stage === stage.name)) return { ...stage, flows: [] };
  const isHere = (node: { name: string }): boolean => awaited.every(({ name }) => name !== node.name);
  const flows = stage.flows
    .map((flow) => ({ ...flow, nodes: flow.nodes.filter(isHere) }))
    // An operator cannot run without those that are fused to it, and its flow must not pass it by.
    .filter((flow) => flow.nodes.length > 0 && nodesOf(flow).every(isHere));
  return { ...stage, flows };
}

export function layoutEntry(layout: Layout): ChangelogEntry {
  return jsonEntry(layout, VERSION);
}

export function layoutMessage(cluster: Cluster, layout: Layout): Outgoing {
  const value = encodeRecord(layoutEntry(layout));
  return { topic: cluster.named(LAYOUT_TOPIC.name), partition: PARTITION, key: 'layout', value };
}

export function layoutIn(message: Rd.Message): Layout {
  return readJsonEntry(message, VERSION);
}

/** Reads only what was written since it last looked. The topic must exist. */
export class LayoutReader {
  readonly #cluster: Cluster;
  #layout: Layout = { number: 0, placements: [], known: {} };
  #readTo = 0;

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
  }

  /** With `written`, it waits for the outcome of a change that is under way. */
  async read(upTo: 'written' | 'committed'): Promise<Layout> {
    const cluster = this.#cluster;
    const place = { topic: cluster.named(LAYOUT_TOPIC.name), partition: PARTITION };
    const [range] = await cluster.ranges([place], upTo);
    const unread = { ...range, start: Math.max(range.start, this.#readTo) };
    for await (const messages of readRanges(cluster, [unread])) {
      const layout = layoutIn(messages[messages.length - 1]);
      if (layout.number > this.#layout.number) this.#layout = layout;
    }
    this.#readTo = Math.max(this.#readTo, range.end);
    return this.#layout;
  }
}

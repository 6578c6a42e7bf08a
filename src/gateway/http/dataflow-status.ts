/** What the dashboard shows of the dataflow behind the plant, whichever runner that is. */
import type { ModelFolder } from '../../models/folder.ts';
import { type Dataflow, nodesOf } from '../../runtime/topology.ts';
import type { Topology } from '../../runtime/topology-file.ts';
import type { OperatorLoad } from '../../web/live-views.ts';

const RATE_WINDOW_MS = 10_000;

/** How far a stage has come in a topic, or in one partition of it. */
export interface StageProgress {
  /** Null for whichever stage reads the topic. */
  readonly stage: string | null;
  readonly topic: string;
  readonly committed: number;
  readonly lag: number;
}

export interface DataflowStatus {
  readonly title: string;
  readonly topology: Topology;
  positions(): readonly StageProgress[];
  /** Model ids by task. */
  liveModels(asset: string | null): ReadonlyMap<string, string>;
  modelFolder(id: string): ModelFolder | undefined;
}

/** Turns positions into rates, by comparing them with those of a few seconds ago. */
export class LoadMeter {
  readonly #dataflow: Dataflow;
  #readings: { atMs: number; positions: readonly StageProgress[] }[] = [];

  constructor(dataflow: Dataflow) {
    this.#dataflow = dataflow;
  }

  loads(positions: readonly StageProgress[], nowMs: number): OperatorLoad[] {
    this.#readings = this.#readings.filter(({ atMs }) => nowMs - atMs <= RATE_WINDOW_MS);
    const [earlier] = this.#readings;
    if (nowMs - (this.#readings.at(-1)?.atMs ?? 0) >= 500) this.#readings.push({ atMs: nowMs, positions });

    return this.#readersOf(positions).map(({ operator, stage, reads }) => {
      const own = (some: readonly StageProgress[]): StageProgress[] =>
        some.filter((position) => position.topic === reads && (position.stage ?? stage) === stage);
      const total = (some: readonly StageProgress[], field: 'committed' | 'lag'): number =>
        own(some).reduce((sum, position) => sum + position[field], 0);
      const isMeasured = earlier !== undefined && nowMs > earlier.atMs && own(earlier.positions).length > 0;
      const taken = isMeasured ? total(positions, 'committed') - total(earlier.positions, 'committed') : 0;
      return {
        operator,
        stage,
        reads,
        perSecond: isMeasured ? (1000 * taken) / (nowMs - earlier.atMs) : null,
        lag: own(positions).length > 0 ? total(positions, 'lag') : null,
      };
    });
  }

  /** The topology's operators, then any other stage that is at work. */
  #readersOf(positions: readonly StageProgress[]): Pick<OperatorLoad, 'operator' | 'stage' | 'reads'>[] {
    const readers = this.#dataflow.stages.flatMap(({ name: stage, flows }) =>
      flows.flatMap((flow) =>
        nodesOf(flow).map(({ name }) => ({ operator: name, stage, reads: flow.topic })),
      ),
    );
    const placeOf = (operator: string): number =>
      this.#dataflow.nodes.findIndex(({ name }) => name === operator);
    readers.sort((a, b) => placeOf(a.operator) - placeOf(b.operator));
    for (const { stage, topic } of positions) {
      if (stage === null || readers.some((known) => known.stage === stage && known.reads === topic)) continue;
      readers.push({ operator: '(not in this topology)', stage, reads: topic });
    }
    return readers;
  }
}

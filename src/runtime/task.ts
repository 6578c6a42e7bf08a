import type { CrackleError } from '../errors.ts';
import type { ModelCatalog } from '../models/catalog.ts';
import type { AnyContext, AnyOperator } from '../operators/operator.ts';
import type { StreamRecord } from '../records/stream.ts';
import { type PublishTime, Silences } from './silences.ts';
import { type SavedState, StateStore } from './state-store.ts';
import { type Flow, type Node, nodesOf } from './topology.ts';

/** What a runner gives its tasks. */
export interface TaskHost {
  readonly models: ModelCatalog;
  reject(node: Node, record: StreamRecord, error: CrackleError): void;
  notice(node: Node, what: string, count: number): void;
  /** Hears of every batch that an operator has processed, fused or not. */
  observe?(
    node: Node,
    input: readonly StreamRecord[],
    output: readonly StreamRecord[],
    seconds: number,
  ): void;
}

export interface Output {
  readonly topic: string;
  readonly records: readonly StreamRecord[];
}

/** The name under which a task keeps what all the operators of its flow share: the inhibits and shelves. */
export function sharedStore(flowTopic: string): string {
  return `@${flowTopic}`;
}

/** A flow at work, with its operators' state. The Kafka runner has one per partition. */
export class Task {
  readonly flow: Flow;
  readonly #host: TaskHost;
  readonly #stores: ReadonlyMap<string, StateStore>;
  readonly #silences: Silences;

  constructor(flow: Flow, host: TaskHost) {
    this.flow = flow;
    this.#host = host;
    const silences = { name: sharedStore(flow.topic), operator: { stateVersion: 1 } };
    this.#stores = new Map([...nodesOf(flow), silences].map((owner) => [owner.name, new StateStore(owner)]));
    this.#silences = new Silences(this.#store(silences.name));
  }

  get storeNames(): string[] {
    return [...this.#stores.keys()];
  }

  /** Runs a batch from the flow's topic through its operators. Call it again only once it has settled. */
  async process(
    records: readonly StreamRecord[],
    publishedUs?: PublishTime,
    nodes = this.flow.nodes,
  ): Promise<Output[]> {
    const outputs: Output[] = [];
    for (const part of this.#silences.parts(records, publishedUs)) {
      for (const node of nodes) await this.#run(node, part, outputs);
    }
    return outputs;
  }

  /** The state that has changed since the last call. */
  takeChanges(): SavedState[] {
    return [...this.#stores.values()].flatMap((store) => store.takeChanges());
  }

  restore(saved: SavedState): void {
    const store = this.#store(saved.operator);
    store.restore(saved);
    this.#silences.adoptFrom(store.get(saved.key));
  }

  async #run(node: Node, input: readonly StreamRecord[], outputs: Output[]): Promise<void> {
    const host = this.#host;
    const state = this.#store(node.name);
    const startMs = performance.now();
    const records = await apply(node.operator, input, {
      name: node.name,
      settings: node.settings,
      bySensor: state.bySensor,
      byAsset: state.byAsset,
      state,
      models: host.models,
      isInhibited: this.#silences.isInhibited,
      reject: (record, error) => host.reject(node, record, error),
      notice: (what, count = 1) => host.notice(node, what, count),
    });
    host.observe?.(node, input, records, (performance.now() - startMs) / 1000);
    if (records.length === 0) return;
    if (node.fused.length === 0) outputs.push({ topic: node.writes, records });
    for (const reader of node.fused) await this.#run(reader, records, outputs);
  }

  #store(operator: string): StateStore {
    const store = this.#stores.get(operator);
    if (!store) throw new RangeError(`${operator} does not read ${this.flow.topic}`);
    return store;
  }
}

/** Gives an operator the records between commands, and each command in its turn. */
async function apply(
  operator: AnyOperator,
  input: readonly StreamRecord[],
  context: AnyContext,
): Promise<StreamRecord[]> {
  const parts: StreamRecord[][] = [];
  let from = 0;
  for (const [at, record] of input.entries()) {
    if (record.kind !== 'command') continue;
    if (at > from) parts.push(await operator.process(input.slice(from, at), context));
    parts.push(operator.obey?.(record, context) ?? [record]);
    from = at + 1;
  }
  if (from === 0) return operator.process(input, context);
  if (from < input.length) parts.push(await operator.process(input.slice(from), context));
  return parts.flat();
}

/** Wires declared operators into stages and flows, and refuses a dataflow that could not run. */
import { CrackleError } from '../errors.ts';
import type { AnyOperator } from '../operators/operator.ts';
import { KINDS } from '../records/kinds.ts';
import type { DataKind } from '../records/stream.ts';

/** An operator as a topology declares it, with its settings checked. */
export interface Declaration {
  readonly name: string;
  readonly operator: AnyOperator;
  readonly settings: unknown;
  readonly stage?: string;
  readonly reads?: string;
  readonly writes?: string;
  /** It is left out if nothing writes its input. */
  readonly optional?: boolean;
}

/** An operator in its place in the dataflow. */
export interface Node extends Required<Omit<Declaration, 'optional'>> {
  /** The readers of its output, when that topic is fused away. Empty when the topic is written. */
  readonly fused: readonly Node[];
}

/** One topic and the operators of one stage that read it. */
export interface Flow {
  readonly topic: string;
  readonly kind: DataKind;
  readonly nodes: readonly Node[];
}

export interface Stage {
  readonly name: string;
  readonly flows: readonly Flow[];
}

export interface Dataflow {
  /** Every operator, each after those that feed it. */
  readonly nodes: readonly Node[];
  readonly stages: readonly Stage[];
  /** The kind of data in each topic that exists, which leaves out the fused ones. */
  readonly topics: ReadonlyMap<string, DataKind>;
}

/** Topics that producers outside the topology may write. */
const ENTRY_TOPICS: ReadonlyMap<string, DataKind> = new Map([
  ['waveforms', 'waveform'],
  ['events', 'event'],
]);

/** The operators of a flow, fused ones included. */
export function nodesOf(flow: Flow): Node[] {
  const withFused = (node: Node): Node[] => [node, ...node.fused.flatMap(withFused)];
  return flow.nodes.flatMap(withFused);
}

export function wire(declarations: readonly Declaration[], fuse: readonly string[] = []): Dataflow {
  const nodes = inFlowOrder(declarations);
  const topics = topicKinds(nodes);
  for (const topic of new Set(fuse)) {
    fuseTopic(topic, topics.get(topic), nodes);
    topics.delete(topic);
  }
  const stages = [...new Set(nodes.map(({ stage }) => stage))].map((name) => ({
    name,
    flows: [...topics]
      .map(([topic, kind]) => ({
        topic,
        kind,
        nodes: nodes.filter((node) => node.stage === name && node.reads === topic),
      }))
      .filter((flow) => flow.nodes.length > 0),
  }));
  return { nodes, stages, topics };
}

/** The part of a dataflow that is needed to write one topic. */
export function upTo(topic: string, { nodes }: Dataflow): Dataflow {
  const needed = new Set([topic]);
  for (const { reads, writes } of nodes.toReversed()) if (needed.has(writes)) needed.add(reads);
  return wire(nodes.filter(({ writes }) => needed.has(writes)));
}

type OpenNode = Omit<Node, 'fused'> & { readonly fused: Node[] };

function kindRead({ operator: { reads }, settings }: Declaration): DataKind {
  return typeof reads === 'string' ? reads : reads.kindFor(settings);
}

/** An operator without a stage joins that of the operator before it. */
function inFlowOrder(declarations: readonly Declaration[]): OpenNode[] {
  const waiting = declarations.map((declaration) => ({
    ...declaration,
    reads: declaration.reads ?? KINDS[kindRead(declaration)].topic,
    writes: declaration.writes ?? KINDS[declaration.operator.writes].topic,
  }));
  const nodes: OpenNode[] = [];
  while (waiting.length > 0) {
    const ready = waiting.findIndex(({ reads }) => waiting.every(({ writes }) => writes !== reads));
    if (ready < 0)
      refuse(`operators.${waiting[0].name}`, 'it is in a loop, or after one. Data must flow one way.');
    const [next] = waiting.splice(ready, 1);
    const writer = nodes.find(({ writes }) => writes === next.reads);
    if (!writer && !ENTRY_TOPICS.has(next.reads)) {
      if (next.optional) continue;
      refuse(
        `operators.${next.name}`,
        `it reads "${next.reads}", which no operator writes. Add one that does.`,
      );
    }
    nodes.push({ ...next, stage: next.stage ?? writer?.stage ?? 'signal', fused: [] });
  }
  return nodes;
}

function topicKinds(nodes: readonly Node[]): Map<string, DataKind> {
  const topics = new Map(ENTRY_TOPICS);
  const claim = (node: Node, side: 'reads' | 'writes', kind: DataKind): void => {
    const held = topics.get(node[side]) ?? kind;
    if (held !== kind) {
      refuse(
        `operators.${node.name}.${side}`,
        `it ${side} ${kind} records, but "${node[side]}" holds ${held} records.`,
      );
    }
    topics.set(node[side], kind);
  };
  for (const node of nodes) {
    claim(node, 'reads', kindRead(node));
    claim(node, 'writes', node.operator.writes);
  }
  return topics;
}

function fuseTopic(topic: string, kind: DataKind | undefined, nodes: readonly OpenNode[]): void {
  const writers = nodes.filter(({ writes }) => writes === topic);
  const readers = nodes.filter(({ reads }) => reads === topic);
  if (kind === undefined || writers.length !== 1 || readers.length === 0) {
    refuse('fuse', `"${topic}" is not a topic between one operator and the next.`);
  }
  if (!KINDS[kind].bulk || ENTRY_TOPICS.has(topic)) {
    refuse('fuse', `"${topic}" is always written. Fuse spectra or latents.`);
  }
  const [writer] = writers;
  const stranger = readers.find(({ stage }) => stage !== writer.stage);
  if (stranger)
    refuse('fuse', `${writer.name} and ${stranger.name} must be in one stage to fuse "${topic}".`);
  writer.fused.push(...readers);
}

export function refuse(path: string, problem: string): never {
  throw new CrackleError('topology', `${path}: ${problem}`);
}

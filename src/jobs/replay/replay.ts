/** Runs a namespace's history through other models or another topology. It only reads from that namespace. */
import { CrackleError } from '../../errors.ts';
import { checkSegmented } from '../../feeds/check-segmented.ts';
import type { Model, ModelCatalog } from '../../models/catalog.ts';
import { judgesSegments } from '../../models/classifier/classifier.ts';
import type { Selection } from '../../records/selection.ts';
import { type Reporter, silent } from '../../reporter.ts';
import { EmbeddedRunner } from '../../runtime/embedded-runner.ts';
import type { Connection } from '../../runtime/kafka/client.ts';
import { type Cluster, withCluster } from '../../runtime/kafka/cluster.ts';
import { freeNamespace, writeReplay } from '../../runtime/kafka/replay-namespace.ts';
import { TopicSnapshot } from '../../runtime/kafka/topic-snapshot.ts';
import { LiveCatalog } from '../../runtime/models/live-catalog.ts';
import { ModelRegistry } from '../../runtime/models/registry.ts';
import type { Output } from '../../runtime/task.ts';
import type { Topology } from '../../runtime/topology-file.ts';
import { loadModels } from '../../storage/load-models.ts';
import { type AlarmComparison, Comparison, type TaskComparison } from '../../views/replay-comparison.ts';
import { findModel, hasTopic } from '../promote.ts';
import { paced } from '../publish.ts';

const COMPARED_TOPICS = ['states', 'diagnoses', 'alarms'];

export interface ReplayOptions extends Connection {
  readonly topology: Topology;
  /** Folders, or ids of models that the namespace holds. Other tasks keep the models that are live now. */
  readonly models?: readonly string[];
  readonly selection?: Selection;
  /** A namespace that does not exist yet. By default the live one's name with `.replay-1`, `.replay-2` and so on. */
  readonly into?: string;
  /** Starts from the raw waveforms, and not from the events that were detected live. A given classifier of sliding windows implies it. */
  readonly detectAgain?: boolean;
  /** How many times faster than it was recorded. Without it, at full speed. */
  readonly pace?: number;
  /** Gives the replay up. */
  readonly signal?: AbortSignal;
  readonly reporter?: Reporter;
}

export interface Replay {
  /** Where the results are. */
  readonly namespace: string;
  readonly events: number;
  readonly tasks: TaskComparison[];
  readonly alarms: AlarmComparison[];
  /** In words, what retention had removed from the range. */
  readonly losses: string[];
}

export function replay(options: ReplayOptions): Promise<Replay> {
  const { topology, selection = {}, pace, reporter = silent } = options;
  return withCluster(options, async (cluster) => {
    const registry = await ModelRegistry.read(cluster, reporter);
    const given = await loadModels(options.models ?? [], (model) => findModel(model, registry));
    checkSegmented(given, topology);
    const catalog = await catalogWith(given, registry, reporter);
    const topic = options.detectAgain || given.some(judgesSegments) ? 'waveforms' : 'events';
    if (topic === 'events') {
      for (const { task, id } of modelsInUse(catalog, registry, selection).filter(judgesSegments)) {
        reporter.warn(
          `The live ${task} model ${id} judges sliding windows, which events do not hold, so it is left out. Add --detect-again to replay it too.`,
        );
      }
    }
    // All are taken at one moment, so that what arrives during the replay counts on neither side.
    const source = await TopicSnapshot.of(cluster, topic, selection);
    const live = await liveResults(cluster, selection);
    const namespace = await freeNamespace(cluster, options.into);
    const runner = new EmbeddedRunner(topology, catalog);
    reporter.info(`Replaying ${cluster.named(topic)} into the namespace ${namespace}.`);

    async function* outputs(): AsyncGenerator<Output> {
      if (!pace) return yield* runner.run(topic, source.records(reporter));
      // One at a time, as a batch would hold each record back until it is full.
      for await (const record of paced(source.records(reporter, 'byTime'), pace, options.signal))
        yield* runner.run(topic, [record]);
    }
    const comparison = new Comparison();
    let events = 0;
    const wrote = await writeReplay(
      { brokers: options.brokers, namespace },
      topology,
      outputs(),
      (record) => {
        if (record.kind === 'event') events++;
        comparison.add('replay', record);
      },
    );
    if (!wrote) {
      throw new CrackleError(
        'input',
        `${cluster.named(topic)} holds nothing to replay in this range. Check --from, --to, --asset and --sensor.`,
      );
    }
    for (const history of live)
      for await (const record of history.records(reporter)) comparison.add('live', record);
    const { tasks, alarms } = comparison;
    return { namespace, events, tasks, alarms, losses: [source, ...live].flatMap(({ losses }) => losses) };
  });
}

async function liveResults(cluster: Cluster, selection: Selection): Promise<TopicSnapshot[]> {
  const histories = [];
  for (const topic of COMPARED_TOPICS) {
    if (await hasTopic(cluster, topic)) histories.push(await TopicSnapshot.of(cluster, topic, selection));
  }
  return histories;
}

function modelsInUse(catalog: ModelCatalog, { promotions }: ModelRegistry, { assets }: Selection): Model[] {
  // No asset has the empty name, so it stands for those that no promotion names.
  const scope = assets ?? promotions.pointers().map(({ asset }) => asset ?? '');
  return [...new Set(scope.flatMap((asset) => catalog.live(asset)))];
}

async function catalogWith(
  given: readonly Model[],
  registry: ModelRegistry,
  reporter: Reporter,
): Promise<ModelCatalog> {
  const live = new LiveCatalog(registry, given, reporter);
  await live.takeUp();
  const isGiven = (task: string): boolean => given.some((model) => model.task === task);
  return {
    live: (asset) => [...given, ...live.live(asset).filter(({ task }) => !isGiven(task))],
    earlier: (asset, task) => (isGiven(task) ? [] : live.earlier(asset, task)),
    byId: (id) => live.byId(id),
  };
}

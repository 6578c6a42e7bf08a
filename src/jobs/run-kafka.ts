import { CrackleError, isAbort } from '../errors.ts';
import type { Model } from '../models/catalog.ts';
import { type Reporter, silent } from '../reporter.ts';
import type { Connection } from '../runtime/kafka/client.ts';
import { refuseLeakingClient } from '../runtime/kafka/client-build.ts';
import { withCluster } from '../runtime/kafka/cluster.ts';
import { LayoutEditor } from '../runtime/kafka/layout-editor.ts';
import { runStage } from '../runtime/kafka/run-stage.ts';
import { ensureTopics, topicsOf } from '../runtime/kafka/topics.ts';
import { Metrics } from '../runtime/metrics.ts';
import { serveMetrics } from '../runtime/metrics-server.ts';
import { workerCatalog } from '../runtime/models/worker-models.ts';
import { nodesOf, type Stage } from '../runtime/topology.ts';
import type { Topology } from '../runtime/topology-file.ts';

export interface KafkaRun extends Connection {
  readonly topology: Topology;
  readonly models: readonly Model[];
  /** The stages that this process runs. All of them, if none is named. */
  readonly stages?: readonly string[];
  /** The partition count of a new namespace. */
  readonly partitions?: number;
  /** Where /metrics, /healthz and /readyz are served: `PORT` or `HOST:PORT`. */
  readonly metrics?: string;
  /** Commits what is done and stops. */
  readonly signal: AbortSignal;
  readonly reporter?: Reporter;
}

/** Runs a worker on Kafka, exactly once, until the signal aborts. */
export async function runKafka(run: KafkaRun): Promise<void> {
  const { topology, reporter = silent } = run;
  const stages = chosenStages(topology, run.stages ?? []);
  refuseLeakingClient();
  const metrics = new Metrics(
    stages.map(({ name }) => name),
    stages.flatMap(({ flows }) => flows.flatMap(nodesOf)).map(({ name }) => name),
  );
  const failed = new AbortController();
  const signal = AbortSignal.any([run.signal, failed.signal]);
  const server = await serveMetrics(metrics, run.metrics);
  try {
    await withCluster({ ...run, signal }, async (cluster) => {
      const checkTopics = (): Promise<number> => ensureTopics(cluster, topicsOf(topology), run.partitions);
      // The first topic sets the namespace's partition count. A worker that its models stop changes no layout.
      await ensureTopics(cluster, [], run.partitions);
      const models = await workerCatalog(cluster, run.models, reporter);
      const layouts = new LayoutEditor(cluster, topology, reporter);
      await layouts.introduce(stages.map(({ name }) => name));
      reporter.info(`Running ${topology.name} in namespace ${run.namespace}. Metrics: ${server.url}/metrics`);
      const shared = { cluster, layouts, models, metrics, reporter, signal, checkTopics };
      // One stage's failure stops the others, which still commit what they have.
      await Promise.all(
        stages.map((stage) => runStage({ ...shared, stage }).catch((error) => failed.abort(error))),
      );
      failed.signal.throwIfAborted();
    });
  } catch (error) {
    if (!isAbort(error)) throw error;
  } finally {
    server.close();
  }
}

function chosenStages({ stages, name }: Topology, names: readonly string[]): readonly Stage[] {
  const known = stages.map((stage) => stage.name);
  const unknown = names.find((wanted) => !known.includes(wanted));
  if (unknown !== undefined) {
    throw new CrackleError(
      'usage',
      `The topology ${name} has no stage "${unknown}". It has ${known.join(', ')}.`,
    );
  }
  return names.length > 0 ? stages.filter((stage) => names.includes(stage.name)) : stages;
}

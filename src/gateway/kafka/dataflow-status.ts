import type { Cluster } from '../../runtime/kafka/cluster.ts';
import { ModelRegistry } from '../../runtime/models/registry.ts';
import type { Topology } from '../../runtime/topology-file.ts';
import type { DataflowStatus, StageProgress } from '../http/dataflow-status.ts';

const MODELS_FRESH_MS = 3000;

export async function dataflowOnKafka(
  cluster: Cluster,
  topology: Topology,
  positions: () => readonly StageProgress[],
): Promise<DataflowStatus> {
  const registry = await ModelRegistry.read(cluster);
  let freshUntilMs = 0;
  /** Answers at once, and looks for new models on the side. A lost broker has an alarm of its own. */
  const models = (): ModelRegistry => {
    if (Date.now() > freshUntilMs) {
      freshUntilMs = Infinity;
      const rest = (): void => {
        freshUntilMs = Date.now() + MODELS_FRESH_MS;
      };
      registry.catchUp().then(rest, rest);
    }
    return registry;
  };
  return {
    title: `namespace ${cluster.connection.namespace}`,
    topology,
    positions,
    liveModels: (asset) => models().promotions.live(asset),
    modelFolder: (id) => models().folderIfStored(id),
  };
}

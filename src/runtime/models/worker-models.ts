/** Squares the models that a worker was started with against those that are live in its namespace. */
import { CrackleError } from '../../errors.ts';
import type { Model, ModelCatalog } from '../../models/catalog.ts';
import type { Promotions } from '../../models/promotions.ts';
import type { Reporter } from '../../reporter.ts';
import type { Cluster } from '../kafka/cluster.ts';
import { ensureTopics } from '../kafka/topics.ts';
import { LiveCatalog } from './live-catalog.ts';
import { MODELS_TOPIC, ModelRegistry } from './registry.ts';

/**
 * A given model goes live where its task has none. One that was live before yields to the later choice, so that
 * a restart never undoes a promotion or a rollback. Any other is refused: only `promote` replaces a live model.
 */
export async function workerCatalog(
  cluster: Cluster,
  given: readonly Model[],
  reporter: Reporter,
): Promise<ModelCatalog> {
  await ensureTopics(cluster, [MODELS_TOPIC]);
  const registry = await ModelRegistry.read(cluster, reporter);
  const { promotions } = registry;
  const strangers = (): Model[] =>
    given.filter(({ id }) => !promotions.history.some(({ modelId }) => modelId === id));
  const refuseRivals = (): void => {
    const rival = strangers().find(({ task }) => promotions.latest(task));
    if (!rival) return;
    const { brokers, namespace } = cluster.connection;
    throw new CrackleError(
      'model',
      `--model gives the ${rival.task} model ${rival.id}, but ${liveText(promotions, rival.task)} in namespace ${namespace}. ` +
        `To change over, run: crackle model promote FOLDER --brokers ${brokers} --namespace ${namespace}. ` +
        'To keep what is live, leave --model out.',
    );
  };

  refuseRivals();
  const first = strangers();
  if (first.length > 0) {
    const timeUs = Date.now() * 1000;
    await registry.append(
      first.map(({ id, task }) => ({ action: 'start', task, modelId: id, assets: null, timeUs })),
      first.map(({ folder }) => folder),
    );
    // Another worker may have started at the same moment.
    refuseRivals();
  }
  for (const { id, task } of given) {
    if (promotions.isLive({ task, modelId: id, assets: null })) continue;
    reporter.warn(
      `--model gives the ${task} model ${id}, but after a promotion or rollback ${liveText(promotions, task)}. This worker follows that.`,
    );
  }
  for (const task of promotions.tasks) reporter.info(`For ${task}, ${liveText(promotions, task)}.`);
  return new LiveCatalog(registry, given, reporter);
}

export function liveText(promotions: Promotions, task: string): string {
  const [shared, ...own] = promotions.pointers().filter((pointer) => pointer.task === task);
  const exceptions = own.map(({ asset, modelId }) => `${modelId ?? 'none'} for ${asset}`).join(', ');
  return `${shared?.modelId ?? 'no model'} is live${exceptions && ` (but ${exceptions})`}`;
}

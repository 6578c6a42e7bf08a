/** Lists, promotes and rolls back the models of a namespace. */
import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { CrackleError } from '../errors.ts';
import type { Model } from '../models/catalog.ts';
import type { ModelFolder } from '../models/folder.ts';
import { openModel } from '../models/open-model.ts';
import type { Pointer } from '../models/promotions.ts';
import type { Cutover, Promotion } from '../records/generated.ts';
import { type Reporter, silent } from '../reporter.ts';
import type { Connection } from '../runtime/kafka/client.ts';
import { type Cluster, withCluster } from '../runtime/kafka/cluster.ts';
import { TopicSnapshot } from '../runtime/kafka/topic-snapshot.ts';
import { latestEvents } from '../runtime/models/latest-events.ts';
import { TAKE_UP_MS } from '../runtime/models/live-catalog.ts';
import { ModelRegistry } from '../runtime/models/registry.ts';
import { readModelFolder } from '../storage/model-files.ts';

export interface ModelScope extends Connection {
  /** All assets, if none is named. */
  readonly assets?: readonly string[];
  readonly reporter?: Reporter;
}

export interface ModelChange {
  readonly task: string;
  /** False if the model was live already. */
  readonly changed: boolean;
  /** What is live for the task now. */
  readonly live: Pointer[];
}

export interface ModelList {
  readonly live: Pointer[];
  readonly history: Promotion[];
  readonly cutovers: Cutover[];
}

export function listModels(options: ModelScope): Promise<ModelList> {
  const { assets, reporter = silent } = options;
  return withCluster(options, async (cluster) => {
    if (!(await hasTopic(cluster, 'waveforms'))) {
      throw new CrackleError(
        'broker',
        `There is no namespace ${options.namespace} at ${options.brokers}. Check --namespace.`,
      );
    }
    const { promotions } = await ModelRegistry.read(cluster, reporter);
    const cutovers: Cutover[] = [];
    if (await hasTopic(cluster, 'cutovers')) {
      const history = await TopicSnapshot.of(cluster, 'cutovers', { assets });
      for await (const record of history.records(silent))
        if (record.kind === 'cutover') cutovers.push(record);
    }
    const concerns = (asset: string | null): boolean => asset === null || (assets?.includes(asset) ?? true);
    return {
      live: promotions.pointers().filter(({ asset }) => concerns(asset)),
      history: promotions.history.filter((entry) => entry.assets?.some(concerns) ?? true),
      cutovers,
    };
  });
}

/** `model` is a folder, or the id of a model that the namespace holds. Events that arrive afterwards get it. */
export function promoteModel(model: string, options: ModelScope & { force?: boolean }): Promise<ModelChange> {
  const { assets, force, reporter = silent } = options;
  return withCluster(options, async (cluster) => {
    const registry = await ModelRegistry.read(cluster, reporter);
    const opened = await openModel(findModel(model, registry));
    await checkFit(cluster, opened, { assets, force, reporter });
    const promotion = { task: opened.task, modelId: opened.id, assets: assets ? [...assets] : null };
    return change(registry, opened.task, [{ action: 'promote', ...promotion }], [opened.folder]);
  });
}

/** Undoes the latest promotion: of `task`, or else of any task. */
export function rollBackModel(options: ModelScope & { task?: string }): Promise<ModelChange> {
  const { assets, namespace, reporter } = options;
  return withCluster(options, async (cluster) => {
    const registry = await ModelRegistry.read(cluster, reporter);
    const task = options.task ?? registry.promotions.latest(undefined, assets?.[0])?.task;
    const entries = (assets ?? [undefined]).map((asset): Entry => {
      const latest = registry.promotions.latest(task, asset);
      if (!latest) {
        const which = `${task ? `${task} ` : ''}model${asset ? ` for ${asset}` : ''}`;
        throw new CrackleError(
          'model',
          `The namespace ${namespace} has no live ${which} to roll back. See: crackle model list.`,
        );
      }
      return {
        action: 'rollback',
        task: latest.task,
        modelId: latest.modelId,
        assets: asset ? [asset] : null,
      };
    });
    return change(registry, entries[0].task, entries);
  });
}

export function findModel(pathOrId: string, registry: ModelRegistry): ModelFolder {
  const isStored = !existsSync(pathOrId) && registry.modelIds.includes(pathOrId);
  return isStored ? registry.folder(pathOrId) : readModelFolder(pathOrId);
}

export async function hasTopic(cluster: Cluster, name: string): Promise<boolean> {
  return (await cluster.describe()).partitions.has(cluster.named(name));
}

type Entry = Omit<Promotion, 'kind' | 'timeUs'>;

async function change(
  registry: ModelRegistry,
  task: string,
  entries: readonly Entry[],
  folders: readonly ModelFolder[] = [],
): Promise<ModelChange> {
  const { promotions } = registry;
  const before = promotions.history.length;
  await registry.append(
    entries.map((entry) => ({ ...entry, timeUs: Date.now() * 1000 })),
    folders,
  );
  await sleep(TAKE_UP_MS);
  const live = promotions.pointers().filter((pointer) => pointer.task === task);
  return { task, changed: promotions.history.length > before, live };
}

async function checkFit(
  cluster: Cluster,
  model: Model,
  { assets, force, reporter }: { assets?: readonly string[]; force?: boolean; reporter: Reporter },
): Promise<void> {
  if (!(await hasTopic(cluster, 'events'))) {
    reporter.warn(
      `The namespace ${cluster.connection.namespace} is new. If you meant another, check --namespace.`,
    );
    return;
  }
  const events = await latestEvents(cluster, assets);
  for (const asset of assets ?? []) {
    if (!events.some((event) => event.asset === asset))
      reporter.warn(`${asset} has no recent events. Check its name.`);
  }
  const misfits = events.flatMap((event) => model.misfit(event) ?? []);
  if (misfits.length === 0) return;
  const problem = `Model ${model.id} does not fit ${misfits.length} of ${events.length} sensors`;
  if (force) return reporter.warn(`${problem}. They keep the model that they have.`);
  throw new CrackleError(
    'model',
    `${problem}, so nothing changed. ${misfits[0].message} To promote it where it fits, name those assets with --asset, or add --force.`,
  );
}

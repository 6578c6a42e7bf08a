import type { CrackleError } from '../errors.ts';
import type { AeEvent } from '../records/generated.ts';
import type { StreamRecord } from '../records/stream.ts';
import type { ModelFolder } from './folder.ts';

/** What every loaded model tells about itself. */
export interface Model {
  /** The content hash of its folder. */
  readonly id: string;
  /** `states` for a states model; for a classifier, what it tells apart. */
  readonly task: string;
  readonly folder: ModelFolder;
  /** Why it cannot judge the event, if it cannot. */
  misfit(event: AeEvent): CrackleError | undefined;
}

/** The models that operators may use. A runner changes the answers only between batches. */
export interface ModelCatalog {
  /** The live models of an asset, at most one per task. Empty until a model is trained. */
  live(asset: string): readonly Model[];
  /** The model whose id an earlier operator stamped on a record. */
  byId(id: string): Model | undefined;
  /** The models that were live for the asset before, the latest first. */
  earlier?(asset: string, task: string): readonly Model[];
  /** A runner calls this before a batch, so that models that are promoted elsewhere take effect. */
  refresh?(records: readonly StreamRecord[]): Promise<void>;
}

/** A catalog in which the same models are live for every asset. */
export function fixedCatalog(models: readonly Model[]): ModelCatalog {
  return { live: () => models, byId: (id) => models.find((model) => model.id === id) };
}

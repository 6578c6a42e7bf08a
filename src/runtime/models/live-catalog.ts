import { messageOf } from '../../errors.ts';
import type { Model, ModelCatalog } from '../../models/catalog.ts';
import { openModel } from '../../models/open-model.ts';
import type { RecordOf, StreamRecord } from '../../records/stream.ts';
import type { Reporter } from '../../reporter.ts';
import type { ModelRegistry } from './registry.ts';

/** A batch of events that starts this long after a promotion is judged by the new model. */
export const TAKE_UP_MS = 250;
/** How many promotions back a worker keeps models open, for sensors that the later ones do not fit. */
const LINE_LENGTH = 10;

/** The models that a registry says are live. One that cannot be opened is passed over, so the one before it stays. */
export class LiveCatalog implements ModelCatalog {
  readonly #registry: Pick<ModelRegistry, 'promotions' | 'catchUp' | 'folder'>;
  readonly #reporter: Reporter;
  readonly #opened: Map<string, Model>;
  readonly #refused = new Set<string>();
  /** For each task the live model and those before it, by asset, with null for the assets that were never named. */
  #lines = new Map<string | null, Model[][]>();
  #checkedMs = Number.NEGATIVE_INFINITY;
  #announced = 0;
  /** The stages of a worker share the catalog, and take turns to refresh it. */
  #turn: Promise<unknown> = Promise.resolve();

  constructor(
    registry: Pick<ModelRegistry, 'promotions' | 'catchUp' | 'folder'>,
    opened: readonly Model[],
    reporter: Reporter,
  ) {
    this.#registry = registry;
    this.#reporter = reporter;
    this.#opened = new Map(opened.map((model) => [model.id, model]));
    this.#announced = registry.promotions.history.length;
  }

  live(asset: string): readonly Model[] {
    return this.#linesOf(asset).map(([live]) => live);
  }

  earlier(asset: string, task: string): readonly Model[] {
    return (this.#linesOf(asset).find(([live]) => live.task === task) ?? []).slice(1);
  }

  byId(id: string): Model | undefined {
    return this.#opened.get(id);
  }

  async refresh(records: readonly StreamRecord[]): Promise<void> {
    const askedMs = performance.now();
    const unknown = new Set(
      records.flatMap((record) =>
        needsItsModel(record) && !this.byId(record.modelId) ? record.modelId : [],
      ),
    );
    // A stamp may come from a worker that saw a promotion a moment ago.
    const neededMs = unknown.size > 0 ? askedMs : askedMs - TAKE_UP_MS;
    if (unknown.size === 0 && (this.#checkedMs > neededMs || !records.some(needsLiveModels))) return;

    const turn = this.#turn.then(async () => {
      if (this.#checkedMs <= neededMs) await this.#follow();
      for (const id of unknown) await this.#open(id);
    });
    this.#turn = turn.catch(() => {});
    await turn;
  }

  async #follow(): Promise<void> {
    const startMs = performance.now();
    if ((await this.#registry.catchUp()) || this.#lines.size === 0) await this.takeUp();
    this.#checkedMs = startMs;
  }

  /** Opens the models that the registry has as live, as far as it has read. */
  async takeUp(): Promise<void> {
    const { promotions } = this.#registry;
    this.#refused.clear();
    const lines = new Map<string | null, Model[][]>();
    for (const asset of new Set([null, ...promotions.history.flatMap(({ assets }) => assets ?? [])])) {
      const byTask: Model[][] = [];
      for (const task of promotions.tasks) {
        const ids = [...new Set(promotions.lineOf(task, asset))].slice(0, LINE_LENGTH);
        for (const id of ids) await this.#open(id);
        const line = ids.flatMap((id) => this.byId(id) ?? []).filter((model) => model.task === task);
        if (line.length > 0) byTask.push(line);
      }
      lines.set(asset, byTask);
    }
    this.#lines = lines;

    for (const { action, task, modelId, assets } of promotions.history.slice(this.#announced)) {
      const change = action === 'rollback' ? 'was rolled back' : 'is live';
      const scope = assets ? ` for ${assets.join(', ')}` : '';
      if (!this.#refused.has(modelId)) this.#reporter.info(`The ${task} model ${modelId} ${change}${scope}.`);
    }
    this.#announced = promotions.history.length;
  }

  async #open(id: string): Promise<void> {
    if (this.#opened.has(id) || this.#refused.has(id)) return;
    try {
      this.#opened.set(id, await openModel(this.#registry.folder(id)));
    } catch (error) {
      this.#refused.add(id);
      this.#reporter.warn(`Model ${id} is refused, and the one before it stays. ${messageOf(error)}`);
    }
  }

  #linesOf(asset: string): Model[][] {
    return this.#lines.get(asset) ?? this.#lines.get(null) ?? [];
  }
}

/** The operators that read these look up the model that is stamped on them. */
function needsItsModel(
  record: StreamRecord,
): record is RecordOf<'latent' | 'segment' | 'state' | 'transition'> {
  return ['latent', 'segment', 'state', 'transition'].includes(record.kind);
}

/** Progress is among them because the live classifiers decide by which way it reaches the diagnoses. */
function needsLiveModels({ kind }: StreamRecord): boolean {
  return kind === 'event' || kind === 'waveform' || kind === 'spectra' || kind === 'progress';
}

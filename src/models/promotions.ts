import type { Promotion } from '../records/generated.ts';

/** Which model is live for a task: on one asset, or with a null asset on all that have no pointer of their own. */
export interface Pointer {
  readonly task: string;
  readonly asset: string | null;
  readonly modelId: string | null;
}

/** A promotion that has not been rolled back, other than for the assets in `withdrawn`. */
interface Standing extends Promotion {
  readonly withdrawn: Set<string>;
}

/**
 * The live models, worked out from a log of promotions. Each entry is judged where it stands in the log,
 * so every reader comes to the same answer, and writers need no lock.
 */
export class Promotions {
  /** The entries that took effect, the oldest first. */
  readonly history: Promotion[] = [];
  /** The latest first. */
  #standing: Standing[] = [];

  add(entry: Promotion): void {
    if (entry.action === 'rollback' ? this.#withdraw(entry) : this.#promote(entry)) this.history.push(entry);
  }

  get tasks(): string[] {
    return [...new Set(this.#standing.map(({ task }) => task))].sort();
  }

  /** The live model, then those that rollbacks would return to. */
  lineOf(task: string, asset: string | null): string[] {
    return this.#standing
      .filter((standing) => standing.task === task && covers(standing, asset))
      .map(({ modelId }) => modelId);
  }

  /** The id of each task's live model. */
  live(asset: string | null): Map<string, string> {
    return new Map(
      this.tasks.flatMap((task) =>
        this.lineOf(task, asset)
          .slice(0, 1)
          .map((id) => [task, id]),
      ),
    );
  }

  /** The promotion that a rollback would undo: the latest of this task and for this asset, where they are given. */
  latest(task?: string, asset?: string): Promotion | undefined {
    return this.#latest(task, asset);
  }

  /** For each task the pointer for all assets, then those of the assets that differ from it. */
  pointers(): Pointer[] {
    const named = new Set(
      this.#standing.flatMap(({ assets, withdrawn }) => [...(assets ?? []), ...withdrawn]),
    );
    return this.tasks.flatMap((task) => {
      const [shared, ...own] = [null, ...[...named].sort()].map(
        (asset): Pointer => ({ task, asset, modelId: this.lineOf(task, asset)[0] ?? null }),
      );
      return [shared, ...own.filter(({ modelId }) => modelId !== shared.modelId)];
    });
  }

  isLive({ task, modelId, assets }: Pick<Promotion, 'task' | 'modelId' | 'assets'>): boolean {
    const scope = assets ?? [null, ...this.pointers().map(({ asset }) => asset)];
    return scope.every((asset) => this.lineOf(task, asset)[0] === modelId);
  }

  #promote(entry: Promotion): boolean {
    if (entry.action === 'start' ? this.#latest(entry.task) : this.isLive(entry)) return false;
    this.#standing.unshift({ ...entry, withdrawn: new Set() });
    return true;
  }

  /** A rollback names the model that it withdraws, so that two people who ask at once undo one promotion. */
  #withdraw({ task, modelId, assets }: Promotion): boolean {
    let changed = false;
    for (const asset of assets ?? [undefined]) {
      const latest = this.#latest(task, asset);
      if (latest?.modelId !== modelId) continue;
      changed = true;
      if (asset !== undefined) latest.withdrawn.add(asset);
      if (asset === undefined || latest.assets?.every((named) => latest.withdrawn.has(named))) {
        this.#standing = this.#standing.filter((standing) => standing !== latest);
      }
    }
    return changed;
  }

  #latest(task?: string, asset?: string): Standing | undefined {
    return this.#standing.find(
      (standing) =>
        standing.task === (task ?? standing.task) && (asset === undefined || covers(standing, asset)),
    );
  }
}

function covers({ assets, withdrawn }: Standing, asset: string | null): boolean {
  if (asset === null) return assets === null;
  return (assets?.includes(asset) ?? true) && !withdrawn.has(asset);
}

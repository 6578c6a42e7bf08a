import { LRUCache } from 'lru-cache';
import { classifierScores } from '../models/classifier/scores.ts';
import { type ModelFolder, manifestAs } from '../models/folder.ts';
import { StatesModel, statesManifest } from '../models/states/model.ts';
import type { ModelView } from './views.ts';

const MAX_MODELS = 64;

interface Shelved {
  readonly folder: ModelFolder;
  readonly view: ModelView;
  opened?: Promise<StatesModel>;
}

/** The models that records name, each read once and opened only for a reconstruction. */
export class ModelShelf {
  readonly #folderOf: (id: string) => ModelFolder | undefined;
  readonly #shelved = new LRUCache<string, Shelved>({ max: MAX_MODELS });

  constructor(folderOf: (id: string) => ModelFolder | undefined) {
    this.#folderOf = folderOf;
  }

  view(id: string): ModelView | undefined {
    return this.#find(id)?.view;
  }

  statesModel(id: string): Promise<StatesModel> | undefined {
    const shelved = this.#find(id);
    if (shelved) shelved.opened ??= StatesModel.open(shelved.folder);
    return shelved?.opened;
  }

  #find(id: string): Shelved | undefined {
    const folder = this.#shelved.has(id) ? undefined : this.#folderOf(id);
    if (folder) this.#shelved.set(id, { folder, view: modelView(folder) });
    return this.#shelved.get(id);
  }
}

export function modelView(folder: ModelFolder): ModelView {
  const { kind, task, curves, trainedOn, scores } = folder.manifest;
  const about = { id: folder.id, task, curves, trainedOn };
  if (kind === 'states') return { kind, ...about, ...manifestAs(folder, statesManifest) };
  return { kind, ...about, validation: classifierScores.parse(scores.validation) };
}

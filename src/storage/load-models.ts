import { CrackleError } from '../errors.ts';
import type { Model } from '../models/catalog.ts';
import type { ModelFolder } from '../models/folder.ts';
import { openModel } from '../models/open-model.ts';
import { readModelFolder } from './model-files.ts';

/** Reads model folders that are to run side by side, so at most one per task. */
export function readModelFolders(paths: readonly string[], read = readModelFolder): ModelFolder[] {
  const byTask = new Map<string, { path: string; folder: ModelFolder }>();
  for (const path of paths) {
    const folder = read(path);
    const { task } = folder.manifest;
    const other = byTask.get(task);
    if (other && other.folder.id !== folder.id) {
      throw new CrackleError(
        'model',
        `${other.path} and ${path} are both models for the task "${task}". Give one model per task.`,
      );
    }
    byTask.set(task, { path, folder });
  }
  return [...byTask.values()].map(({ folder }) => folder);
}

export async function loadModels(paths: readonly string[], read = readModelFolder): Promise<Model[]> {
  return Promise.all(readModelFolders(paths, read).map(openModel));
}

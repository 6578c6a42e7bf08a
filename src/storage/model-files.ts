import { mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CrackleError } from '../errors.ts';
import { type ModelFolder, unpackModel } from '../models/folder.ts';
import { writeWhole } from './whole-output.ts';

export function readModelFolder(path: string): ModelFolder {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isDirectory()) {
    const problem = stats ? `${path} is a file, and a model is a folder` : `There is no model at ${path}`;
    throw new CrackleError('model', `${problem}. Give the folder that "crackle train" wrote.`);
  }
  return unpackModel(path, (name) => {
    const file = join(path, name);
    return statSync(file, { throwIfNoEntry: false })?.isFile() ? readFileSync(file) : undefined;
  });
}

/** Stores the model that `train` makes. A path that is taken is refused before the training starts. */
export function writeModelFolder<Trained extends { folder: ModelFolder }>(
  path: string,
  options: { force?: boolean },
  train: () => Promise<Trained>,
): Promise<Trained> {
  return writeWhole(path, options, async (draft) => {
    mkdirSync(draft);
    const trained = await train();
    for (const [name, bytes] of trained.folder.files) writeFileSync(join(draft, name), bytes);
    return trained;
  });
}

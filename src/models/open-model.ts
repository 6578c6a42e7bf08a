import { CrackleError } from '../errors.ts';
import type { Model } from './catalog.ts';
import type { Manifest, ModelFolder } from './folder.ts';
import { StatesModel } from './states/model.ts';

const openers: Partial<Record<Manifest['kind'], (folder: ModelFolder) => Promise<Model>>> = {
  states: StatesModel.open,
  // classifier
};

/** Makes a stored model ready to run. */
export function openModel(folder: ModelFolder): Promise<Model> {
  const open = openers[folder.manifest.kind];
  if (!open) throw new CrackleError('model', `Models of kind ${folder.manifest.kind} cannot run.`);
  return open(folder);
}

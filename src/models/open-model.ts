import type { Model } from './catalog.ts';
import { Classifier } from './classifier/classifier.ts';
import type { Manifest, ModelFolder } from './folder.ts';
import { StatesModel } from './states/model.ts';

const openers: Record<Manifest['kind'], (folder: ModelFolder) => Promise<Model>> = {
  states: StatesModel.open,
  classifier: Classifier.open,
};

/** Makes a stored model ready to run. */
export function openModel(folder: ModelFolder): Promise<Model> {
  return openers[folder.manifest.kind](folder);
}

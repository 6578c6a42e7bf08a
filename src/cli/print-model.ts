import { jsonText } from '../json-text.ts';
import type { ModelFolder } from '../models/folder.ts';

/** What `train` and `model` print of a model. The texts are loaded late, as they bring in the networks. */
export async function printModel(folder: ModelFolder, { json }: { json?: boolean }): Promise<void> {
  const { id, manifest } = folder;
  if (json) console.log(jsonText({ id, ...manifest }));
  else if (manifest.kind === 'states')
    console.log((await import('./states-text.ts')).statesModelText(folder));
  else console.log((await import('./classifier-text.ts')).classifierModelText(folder));
}

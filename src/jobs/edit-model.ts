import { resolve } from 'node:path';
import { CrackleError } from '../errors.ts';
import type { ModelFolder } from '../models/folder.ts';
import { editStates, type StateEdits } from '../models/states/edit.ts';
import { readModelFolder, writeModelFolder } from '../storage/model-files.ts';

/** Names, re-ranks or declares severe the states of the model at `path`, and stores the new model at `out`. */
export async function editModel(
  path: string,
  options: StateEdits & { out: string; force?: boolean },
): Promise<ModelFolder> {
  if (resolve(path) === resolve(options.out)) {
    throw new CrackleError(
      'usage',
      'A model never changes, as results carry its id. Give --out a new folder.',
    );
  }
  const folder = editStates(readModelFolder(path), options);
  await writeModelFolder(options.out, options, async () => ({ folder }));
  return folder;
}

import { CrackleError } from '../errors.ts';
import { type EventOptions, readEvents } from '../feeds/read-events.ts';
import type { ModelFolder } from '../models/folder.ts';
import { type Material, materialNamed } from '../models/states/material.ts';
import { type StatesOptions, trainStatesModel } from '../models/states/train.ts';
import { writeModelFolder } from '../storage/model-files.ts';

interface TrainStatesOptions extends EventOptions, Omit<StatesOptions, 'material'> {
  out: string;
  force?: boolean;
  /** A material's name, in place of the topology's profile. */
  material?: string;
}

/** Learns damage states from the events in the inputs, and stores the model at `out`. */
export async function trainStates(
  inputs: readonly string[],
  options: TrainStatesOptions,
): Promise<ModelFolder> {
  const { out, topology, reporter } = options;
  const material = options.material === undefined ? topology?.profile : knownMaterial(options.material);
  const { folder } = await writeModelFolder(out, options, async () => ({
    folder: await trainStatesModel(readEvents(inputs, options), { ...options, material }, reporter),
  }));
  return folder;
}

function knownMaterial(name: string): Material {
  const material = materialNamed(name);
  if (material) return material;
  throw new CrackleError(
    'usage',
    `--material knows only cfrp. For ${name}, leave it out, or give its bands as the profile of a --topology.`,
  );
}

import type { ModelFolder } from '../models/folder.ts';
import { trainStatesModel } from '../models/states/train.ts';
import { writeModelFolder } from './model-files.ts';
import { type EventOptions, readEvents } from './read-events.ts';

export interface TrainStatesOptions extends EventOptions {
  out: string;
  force?: boolean;
  seed?: number;
}

/** Learns damage states from the events in the inputs, and stores the model at `out`. */
export async function trainStates(
  inputs: readonly string[],
  options: TrainStatesOptions,
): Promise<ModelFolder> {
  const { out, seed, topology, reporter } = options;
  const { folder } = await writeModelFolder(out, options, async () => ({
    folder: await trainStatesModel(
      readEvents(inputs, options),
      { seed, material: topology?.profile },
      reporter,
    ),
  }));
  return folder;
}

import type { ModelFolder } from '../models/folder.ts';
import { type StatesOptions, trainStatesModel } from '../models/states/train.ts';
import { writeModelFolder } from './model-files.ts';
import { type EventOptions, readEvents } from './read-events.ts';

interface TrainStatesOptions extends EventOptions, Omit<StatesOptions, 'material'> {
  out: string;
  force?: boolean;
}

/** Learns damage states from the events in the inputs, and stores the model at `out`. */
export async function trainStates(
  inputs: readonly string[],
  options: TrainStatesOptions,
): Promise<ModelFolder> {
  const { out, topology, reporter } = options;
  const { folder } = await writeModelFolder(out, options, async () => ({
    folder: await trainStatesModel(
      readEvents(inputs, options),
      { ...options, material: topology?.profile },
      reporter,
    ),
  }));
  return folder;
}

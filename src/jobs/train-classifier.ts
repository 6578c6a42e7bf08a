import {
  type ClassifierSettings,
  type TrainedClassifier,
  trainClassifierModel,
} from '../models/classifier/train.ts';
import { writeModelFolder } from './model-files.ts';
import { type EventOptions, readEvents } from './read-events.ts';

export interface TrainClassifierOptions extends EventOptions, ClassifierSettings {
  out: string;
  force?: boolean;
}

/** Trains AE-DenseNet on the labelled events in the inputs, and stores the model at `out`. */
export function trainClassifier(
  inputs: readonly string[],
  options: TrainClassifierOptions,
): Promise<TrainedClassifier> {
  return writeModelFolder(options.out, options, () =>
    trainClassifierModel(readEvents(inputs, options), options, options.reporter),
  );
}

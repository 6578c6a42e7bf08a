import { Command, Option } from 'commander';
import type { TrainClassifierOptions } from '../../../jobs/train-classifier.ts';
import { FLIPS, SPLITS } from '../../../models/classifier/recipe.ts';
import { addEventOptions, type EventFlags, eventOptionsOf } from '../../event-options.ts';
import {
  example,
  forceOption,
  jsonOption,
  labelsOption,
  positiveNumber,
  repeated,
  seedOption,
  wholeNumber,
} from '../../options.ts';
import { printModel } from '../../print-model.ts';

type Flags = EventFlags &
  Omit<TrainClassifierOptions, keyof EventFlags> & { class?: string[]; layers?: number; json?: boolean };

export const trainClassifierCommand = addEventOptions(
  new Command('classifier')
    .description('learn classes, such as severity or location, from labelled waveforms with AE-DenseNet')
    .requiredOption('--out <model>', 'the model folder to write')
    .option('--task <name>', 'what the classes tell apart; one model per task can be live', 'severity')
    .addOption(seedOption())
    .addOption(forceOption())
    .addOption(jsonOption())
    .optionsGroup('Labels and segments:')
    .addOption(labelsOption())
    .option('--class <folder>', 'a folder name that is a class; repeat it for each', repeated)
    .addOption(
      new Option('--cut <into>', 'default: events, unless a class has hardly any').choices([
        'events',
        'segments',
      ]),
    )
    .option('--segment-samples <n>', 'length of the sliding window (default: 2048)', wholeNumber)
    .option('--overlap <share>', 'of one window and the next (default: 0.5)', Number)
    .optionsGroup('Training:')
    .addOption(new Option('--split <ratio>', 'training, validation and test').choices(SPLITS).default('9:1'))
    .option('--search <trials>', "random search of the paper's ranges for the next three", wholeNumber)
    .option('--learning-rate <rate>', 'default: 0.0009', positiveNumber)
    .option('--batch-size <n>', 'default: 8', wholeNumber)
    .option('--layers <n>', 'in each dense block (default: 6)', wholeNumber)
    .option('--epochs <n>', 'passes over the events (default: 150, fewer for many events)', wholeNumber)
    .addOption(new Option('--flip <what>', 'turned around half of the time').choices(FLIPS).default('sign')),
)
  .addHelpText(
    'after',
    example(
      'crackle train classifier breaks/close breaks/far --task location --out models/location',
      'crackle train classifier beam.tradb --labels beam.csv --split 7:2:1 --out models/severity',
    ),
  )
  .action(async (inputs: string[], flags: Flags) => {
    const { trainClassifier } = await import('../../../jobs/train-classifier.ts');
    const folder = await trainClassifier(inputs, {
      ...flags,
      ...(await eventOptionsOf(flags)),
      classes: flags.class,
      layersPerBlock: flags.layers,
    });
    await printModel(folder, flags);
  });

import { Command } from 'commander';
import { addEventOptions, type EventFlags, eventOptionsOf } from '../../event-options.ts';
import { example, forceOption, jsonOption, positiveNumber, seedOption, wholeNumber } from '../../options.ts';

interface Flags extends EventFlags {
  out: string;
  task: string;
  epochs?: number;
  force?: boolean;
  json?: boolean;
  seed: number;
}

const count = (text: string): number => positiveNumber(`${wholeNumber(text)}`);

export const trainClassifierCommand = addEventOptions(
  new Command('classifier')
    .description('learn classes, such as severity or location, from labelled waveforms with AE-DenseNet')
    .requiredOption('--out <model>', 'the model folder to write')
    .option('--task <name>', 'what the classes tell apart; one model per task can be live', 'severity')
    .option('--epochs <n>', 'passes over the events (default: 150, fewer for many events)', count)
    .addOption(seedOption())
    .addOption(forceOption())
    .addOption(jsonOption()),
)
  .addHelpText('after', example('crackle train classifier breaks/ --task location --out models/location'))
  .action(async (inputs: string[], flags: Flags) => {
    const { trainClassifier } = await import('../../../jobs/train-classifier.ts');
    const { trainedClassifierText } = await import('../../classifier-text.ts');
    const trained = await trainClassifier(inputs, { ...flags, ...(await eventOptionsOf(flags)) });
    const { id, manifest } = trained.folder;
    console.log(flags.json ? JSON.stringify({ id, ...manifest }) : trainedClassifierText(trained));
  });

import { Command } from 'commander';
import { addInputOptions, type InputFlags, inputOptionsOf } from '../../input-options.ts';
import {
  example,
  forceOption,
  jsonOption,
  positiveNumber,
  seedOption,
  topologyOption,
  wholeNumber,
} from '../../options.ts';
import { terminal } from '../../reporter.ts';

interface Flags extends InputFlags {
  out: string;
  task: string;
  epochs?: number;
  force?: boolean;
  json?: boolean;
  seed: number;
  topology: string;
}

const count = (text: string): number => positiveNumber(`${wholeNumber(text)}`);

export const trainClassifierCommand = addInputOptions(
  new Command('classifier')
    .description('learn classes, such as severity or location, from labelled waveforms with AE-DenseNet')
    .argument('<input...>', 'labelled recordings, run folders or exported events')
    .requiredOption('--out <model>', 'the model folder to write')
    .option('--task <name>', 'what the classes tell apart; one model per task can be live', 'severity')
    .option('--epochs <n>', 'passes over the events (default: 150, fewer for many events)', count)
    .addOption(seedOption())
    .addOption(topologyOption())
    .addOption(forceOption())
    .addOption(jsonOption()),
)
  .addHelpText('after', example('crackle train classifier breaks/ --task location --out models/location'))
  .action(async (inputs: string[], flags: Flags) => {
    const { trainClassifier } = await import('../../../jobs/train-classifier.ts');
    const { loadTopology } = await import('../../../runtime/topology-file.ts');
    const { trainedClassifierText } = await import('../../classifier-text.ts');
    const topology = await loadTopology(flags.topology);
    const trained = await trainClassifier(inputs, {
      ...flags,
      ...inputOptionsOf(flags),
      topology,
      reporter: terminal,
    });
    const { id, manifest } = trained.folder;
    console.log(flags.json ? JSON.stringify({ id, ...manifest }) : trainedClassifierText(trained));
  });

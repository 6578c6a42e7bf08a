import { Command } from 'commander';
import { addEventOptions, type EventFlags, eventOptionsOf } from '../../event-options.ts';
import { example, forceOption, jsonOption, positiveNumber, seedOption, wholeNumber } from '../../options.ts';
import { printModel } from '../../print-model.ts';

interface Flags extends EventFlags {
  out: string;
  force?: boolean;
  json?: boolean;
  seed: number;
  material?: string;
  shapeOnly?: boolean;
  states?: number;
  search?: number;
  maskBelow?: number;
}

export const trainStatesCommand = addEventOptions(
  new Command('states')
    .description('learn damage states from unlabelled events: autoencoder, clusters and severity ranks')
    .requiredOption('--out <model>', 'the model folder to write')
    .option(
      '--material <name>',
      "cfrp: name damage modes, and judge noise and severity, by the paper's bands",
    )
    .option('--shape-only', "the paper's own states, in which an event's level plays no part")
    .option(
      '--states <k>',
      'the number of states (default: 2 to 5 shapes by silhouette, and a loud state)',
      wholeNumber,
    )
    .option(
      '--search <trials>',
      "tune the five hyperparameters by Bayesian optimisation, starting from the paper's",
      wholeNumber,
    )
    .option(
      '--mask-below <level>',
      'drop the bins whose mean normalised magnitude is under this',
      positiveNumber,
    )
    .addOption(seedOption())
    .addOption(forceOption())
    .addOption(jsonOption()),
)
  .addHelpText(
    'after',
    example(
      'crackle train states coupons/ --out models/states',
      'crackle train states --brokers 127.0.0.1:9092 --from now-30d --asset blade-7 --out models/blade-7',
    ),
  )
  .action(async (inputs: string[], flags: Flags) => {
    const { trainStates } = await import('../../../jobs/train-states.ts');
    const folder = await trainStates(inputs, { ...flags, ...(await eventOptionsOf(flags)) });
    await printModel(folder, flags);
  });

import { Command } from 'commander';
import { addEventOptions, type EventFlags, eventOptionsOf } from '../../event-options.ts';
import { example, forceOption, jsonOption, seedOption } from '../../options.ts';

interface Flags extends EventFlags {
  out: string;
  force?: boolean;
  json?: boolean;
  seed: number;
}

export const trainStatesCommand = addEventOptions(
  new Command('states')
    .description('learn damage states from unlabelled events: autoencoder, clusters and severity ranks')
    .requiredOption('--out <model>', 'the model folder to write')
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
    const { statesModelText } = await import('../../states-text.ts');
    const folder = await trainStates(inputs, { ...flags, ...(await eventOptionsOf(flags)) });
    console.log(flags.json ? JSON.stringify({ id: folder.id, ...folder.manifest }) : statesModelText(folder));
  });

import { Command } from 'commander';
import { addInputOptions, type InputFlags, inputOptionsOf } from '../../input-options.ts';
import { example, forceOption, jsonOption, seedOption, topologyOption } from '../../options.ts';
import { terminal } from '../../reporter.ts';

interface Flags extends InputFlags {
  out: string;
  force?: boolean;
  json?: boolean;
  seed: number;
  topology: string;
}

export const trainStatesCommand = addInputOptions(
  new Command('states')
    .description('learn damage states from unlabelled events: autoencoder, clusters and severity ranks')
    .argument('<input...>', 'recordings, run folders or exported events')
    .requiredOption('--out <model>', 'the model folder to write')
    .addOption(seedOption())
    .addOption(topologyOption())
    .addOption(forceOption())
    .addOption(jsonOption()),
)
  .addHelpText('after', example('crackle train states coupons/ --out models/states'))
  .action(async (inputs: string[], flags: Flags) => {
    const { trainStates } = await import('../../../jobs/train-states.ts');
    const { loadTopology } = await import('../../../runtime/topology-file.ts');
    const { statesModelText } = await import('../../states-text.ts');
    const { out, force, seed } = flags;
    const topology = await loadTopology(flags.topology);
    const folder = await trainStates(inputs, {
      ...inputOptionsOf(flags),
      out,
      force,
      seed,
      topology,
      reporter: terminal,
    });
    console.log(flags.json ? JSON.stringify({ id: folder.id, ...folder.manifest }) : statesModelText(folder));
  });

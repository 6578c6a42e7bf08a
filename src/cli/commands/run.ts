import { Command } from 'commander';
import { CrackleError } from '../../errors.ts';
import { addInputOptions, type InputFlags, inputOptionsOf } from '../input-options.ts';
import { example, forceOption, jsonOption, topologyOption } from '../options.ts';
import { terminal } from '../reporter.ts';
import { describeRun } from '../run-summary.ts';

interface Flags extends InputFlags {
  topology: string;
  model?: string[];
  input?: string[];
  out?: string;
  force?: boolean;
  json?: boolean;
}

export const runCommand = addInputOptions(
  new Command('run')
    .description('run a topology over recordings, or live on Kafka')
    .addOption(topologyOption())
    .option('--model <folder...>', 'a states model, and a classifier for each task')
    .option('--input <input...>', 'recordings, folders of them, or the folder of an earlier run')
    .option('--out <folder>', 'where the results go')
    .addOption(forceOption())
    .addOption(jsonOption()),
)
  .addHelpText('after', example('crackle run --model models/cfrp --input recordings/ --out results/'))
  .action(async (flags: Flags) => {
    const { input, out, force } = flags;
    if (!input || !out) throw new CrackleError('usage', 'Give --input and --out.');
    const { loadTopology } = await import('../../runtime/topology-file.ts');
    const { loadModels } = await import('../../jobs/load-models.ts');
    const { openFeeds } = await import('../../jobs/feeds.ts');
    const { runEmbedded, summaryJson } = await import('../../jobs/run-embedded.ts');
    const topology = await loadTopology(flags.topology);
    const models = await loadModels(flags.model ?? []);
    const feeds = await openFeeds(input, inputOptionsOf(flags), terminal);
    const summary = await runEmbedded({ topology, models, feeds, out, force, reporter: terminal });
    console.log(flags.json ? summaryJson(summary) : describeRun(summary));
  });

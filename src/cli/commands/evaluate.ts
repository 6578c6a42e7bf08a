import { Command } from 'commander';
import { addInputOptions, type InputFlags, inputOptionsOf } from '../input-options.ts';
import { example, jsonOption, topologyOption } from '../options.ts';
import { terminal } from '../reporter.ts';

interface Flags extends InputFlags {
  model: string;
  json?: boolean;
  topology: string;
}

export const evaluateCommand = addInputOptions(
  new Command('evaluate')
    .description('score a model: R² for states, accuracy for a classifier')
    .argument('<input...>', 'recordings, run folders or exported events')
    .requiredOption('--model <model>', 'the model folder to score')
    .addOption(topologyOption())
    .addOption(jsonOption()),
)
  .addHelpText('after', example('crackle evaluate new-coupon.npz --model models/states'))
  .action(async (inputs: string[], flags: Flags) => {
    const { evaluate } = await import('../../jobs/evaluate.ts');
    const { loadTopology } = await import('../../runtime/topology-file.ts');
    const { statesEvaluationText } = await import('../states-text.ts');
    const { classifierEvaluationText } = await import('../classifier-text.ts');
    const topology = await loadTopology(flags.topology);
    const result = await evaluate(inputs, {
      ...inputOptionsOf(flags),
      model: flags.model,
      topology,
      reporter: terminal,
    });
    if (flags.json) console.log(JSON.stringify(result));
    else
      console.log(result.kind === 'states' ? statesEvaluationText(result) : classifierEvaluationText(result));
  });

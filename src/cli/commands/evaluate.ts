import { Command } from 'commander';
import { jsonText } from '../../json-text.ts';
import { addEventOptions, type EventFlags, eventOptionsOf } from '../event-options.ts';
import { example, jsonOption, labelsOption } from '../options.ts';

interface Flags extends EventFlags {
  model: string;
  labels?: string;
  json?: boolean;
}

export const evaluateCommand = addEventOptions(
  new Command('evaluate')
    .description('score a model: R² for states, accuracy for a classifier')
    .requiredOption('--model <folder>', 'the model folder to score')
    .addOption(labelsOption())
    .addOption(jsonOption()),
)
  .addHelpText('after', example('crackle evaluate new-coupon.npz --model models/states'))
  .action(async (inputs: string[], flags: Flags) => {
    const { evaluate } = await import('../../jobs/evaluate.ts');
    const { statesEvaluationText } = await import('../states-text.ts');
    const { classifierEvaluationText } = await import('../classifier-text.ts');
    const result = await evaluate(inputs, {
      ...(await eventOptionsOf(flags)),
      model: flags.model,
      labels: flags.labels,
    });
    if (flags.json) console.log(jsonText(result));
    else
      console.log(result.kind === 'states' ? statesEvaluationText(result) : classifierEvaluationText(result));
  });

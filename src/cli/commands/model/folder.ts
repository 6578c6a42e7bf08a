/** The `model` commands that work on a model's folder. */

import { Command, InvalidArgumentError } from 'commander';
import { example, forceOption, jsonOption, wholeNumber } from '../../options.ts';
import { printModel } from '../../print-model.ts';

interface EditFlags {
  out: string;
  order?: number[];
  stateName?: [number, string][];
  severeFrom?: number | 'none';
  force?: boolean;
  json?: boolean;
}

function rankAndName(text: string, earlier: [number, string][] = []): [number, string][] {
  const [, rank, name] = text.trim().match(/^(\d+)\s*=\s*(\P{Cc}{1,80})$/u) ?? [];
  if (!name)
    throw new InvalidArgumentError('Give a rank and a name of up to 80 characters, as in 1=delamination.');
  return [...earlier, [Number(rank), name]];
}

export const showCommand = new Command('show')
  .description("print a model's scores, and its states or classes")
  .argument('<model>', 'a model folder')
  .addOption(jsonOption())
  .addHelpText('after', example('crackle model show models/states'))
  .action(async (path: string, flags: { json?: boolean }) => {
    const { readModelFolder } = await import('../../../storage/model-files.ts');
    await printModel(readModelFolder(path), flags);
  });

export const editCommand = new Command('edit')
  .description('name the states of a model, re-rank them or say which are severe, as a new model')
  .argument('<model>', 'a states model folder')
  .requiredOption('--out <model>', 'the model folder to write')
  .option('--order <ranks>', 'the present ranks from least to most severe, such as 1,0,2', (text) =>
    text.split(',').map((rank) => wholeNumber(rank.trim())),
  )
  .option(
    '--state-name <rank=name>',
    'name a state, by its rank after --order; repeat it for more',
    rankAndName,
  )
  .option('--severe-from <rank|none>', 'the first severe rank, after --order', (text) =>
    text === 'none' ? text : wholeNumber(text),
  )
  .addOption(forceOption())
  .addOption(jsonOption())
  .addHelpText(
    'after',
    example('crackle model edit models/a --state-name 1=delamination --severe-from 1 --out models/b'),
  )
  .action(async (path: string, flags: EditFlags) => {
    const { editModel } = await import('../../../jobs/edit-model.ts');
    const severeFrom = flags.severeFrom === 'none' ? null : flags.severeFrom;
    await printModel(await editModel(path, { ...flags, names: flags.stateName, severeFrom }), flags);
  });

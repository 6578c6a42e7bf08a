/** The `model` commands that work on a namespace. */

import { Command } from 'commander';
import type { ModelChange, ModelScope } from '../../../jobs/promote.ts';
import { jsonText } from '../../../json-text.ts';
import { brokersOption, example, jsonOption, namespaceOption } from '../../options.ts';
import { terminal } from '../../reporter.ts';
import { assetOption } from '../../selection-options.ts';

interface Flags {
  brokers: string;
  namespace: string;
  asset?: string[];
  json?: boolean;
}

const onNamespace = (name: string): Command =>
  new Command(name)
    .addOption(brokersOption().makeOptionMandatory())
    .addOption(namespaceOption())
    .addOption(assetOption())
    .addOption(jsonOption());

const scopeOf = (flags: Flags): ModelScope => ({ ...flags, assets: flags.asset, reporter: terminal });

export const listCommand = onNamespace('list')
  .description('show the live models, the promotions so far, and where each sensor cut over')
  .addHelpText('after', example('crackle model list --brokers 127.0.0.1:9092'))
  .action(async (flags: Flags) => {
    const { listModels } = await import('../../../jobs/promote.ts');
    const { modelListText } = await import('../../models-text.ts');
    const list = await listModels(scopeOf(flags));
    console.log(flags.json ? jsonText(list) : modelListText(list));
  });

export const promoteCommand = onNamespace('promote')
  .description('put a model live on running workers')
  .argument('<model>', 'a model folder, or the id of a model that was live before')
  .option('--force', 'go ahead though some sensors do not fit it; they keep their model')
  .addHelpText('after', example('crackle model promote models/new --brokers 127.0.0.1:9092 --asset blade-7'))
  .action(async (model: string, flags: Flags & { force?: boolean }) => {
    const { promoteModel } = await import('../../../jobs/promote.ts');
    await print(await promoteModel(model, { ...scopeOf(flags), force: flags.force }), flags);
  });

export const rollbackCommand = onNamespace('rollback')
  .description('undo the latest promotion')
  .option('--task <name>', 'undo the latest promotion of this task')
  .addHelpText('after', example('crackle model rollback --brokers 127.0.0.1:9092'))
  .action(async (flags: Flags & { task?: string }) => {
    const { rollBackModel } = await import('../../../jobs/promote.ts');
    await print(await rollBackModel({ ...scopeOf(flags), task: flags.task }), flags);
  });

async function print(change: ModelChange, { json }: Flags): Promise<void> {
  const { pointersText } = await import('../../models-text.ts');
  const { task, changed, live } = change;
  if (!changed) terminal.info('That was so already: nothing changed.');
  const none = `No ${task} model is live now. Events are still detected and kept.`;
  console.log(json ? jsonText(change) : live.length > 0 ? pointersText(live) : none);
}

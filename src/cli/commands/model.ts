import { Command } from 'commander';
import { example } from '../options.ts';
import { editCommand, showCommand } from './model/folder.ts';
import { listCommand, promoteCommand, rollbackCommand } from './model/live.ts';

export const modelCommand = new Command('model')
  .description('look at models, name their states, and choose which are live')
  .addCommand(showCommand)
  .addCommand(editCommand)
  .addCommand(listCommand)
  .addCommand(promoteCommand)
  .addCommand(rollbackCommand)
  .addHelpText('after', example('crackle model promote models/new --brokers 127.0.0.1:9092'));

import { Command } from 'commander';
import { example } from '../options.ts';
import { trainClassifierCommand } from './train/classifier.ts';
import { trainStatesCommand } from './train/states.ts';

export const trainCommand = new Command('train')
  .description('train a model on recorded events')
  .addCommand(trainStatesCommand)
  .addCommand(trainClassifierCommand)
  .addHelpText('after', example('crackle train states coupons/ --out models/states'));

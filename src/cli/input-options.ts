/** The flags of every command that takes an INPUT. */
import type { Command } from 'commander';
import type { InputOptions } from '../daq/inputs.ts';
import { positiveNumber } from './options.ts';

export interface InputFlags {
  sampleRate?: number;
  voltsPerCount?: number;
}

export function addInputOptions(command: Command): Command {
  return command
    .option('--sample-rate <hz>', 'samples per second, where a file does not say', positiveNumber)
    .option(
      '--volts-per-count <v>',
      'volts at the sensor per count, where a file does not say',
      positiveNumber,
    );
}

export function inputOptionsOf({ sampleRate, voltsPerCount }: InputFlags): InputOptions {
  return { sampleRateHz: sampleRate, voltsPerCount };
}

/** The flags of every command that takes an INPUT. */
import { type Command, InvalidArgumentError, Option } from 'commander';
import { AXES, type InputOptions, SAMPLE_FORMATS } from '../daq/recording.ts';
import { isTimeZone, TIME_ZONE_ADVICE } from '../daq/time-zone.ts';
import { positiveNumber, repeated, wholeNumber } from './options.ts';

export interface InputFlags extends Omit<InputOptions, 'sampleRateHz' | 'variables'> {
  sampleRate?: number;
  variable?: string[];
}

export function addInputOptions(command: Command): Command {
  const options = [
    new Option('--sample-rate <hz>', 'samples per second').argParser(positiveNumber),
    new Option('--volts-per-count <v>', 'volts for a sample of value 1').argParser(positiveNumber),
    new Option('--gain-db <db>', 'gain between the sensor and the digitiser').argParser(decibels),
    new Option('--site <file>', 'YAML that names assets and sensors, and gives their gains'),
    new Option('--name <name>', "the source's name, in place of its file's"),
    new Option('--time-zone <zone>', 'of dates that carry none, such as Europe/Berlin or +02:00').argParser(
      knownZone,
    ),
    new Option('--variable <name>', 'an array, column or channel to read; repeat for more').argParser(
      repeated,
    ),
    new Option('--load <name>', 'the column, channel or parametric input that is the load'),
    new Option('--axes <rows,columns>', 'what a matrix holds').choices(AXES),
    new Option('--sample-format <type>', 'of raw binary').choices(SAMPLE_FORMATS),
    new Option('--big-endian', 'raw binary has its high bytes first'),
    new Option('--channels <n>', 'interleaved channels of raw binary').argParser(wholeNumber),
    new Option('--header-bytes <n>', 'bytes before the samples of a raw file').argParser(wholeNumber),
  ];
  for (const option of options) command.addOption(option.helpGroup('What an input does not say itself:'));
  return command;
}

export function inputOptionsOf(flags: InputFlags): InputOptions {
  const {
    sampleRate: sampleRateHz,
    voltsPerCount,
    gainDb,
    variable: variables,
    load,
    axes,
    site,
    name,
    timeZone,
  } = flags;
  const { sampleFormat, bigEndian, channels, headerBytes } = flags;
  const raw = { sampleFormat, bigEndian, channels, headerBytes };
  return { sampleRateHz, voltsPerCount, gainDb, variables, load, axes, site, name, timeZone, ...raw };
}

function decibels(text: string): number {
  const value = Number(text);
  if (text.trim() === '' || !(Math.abs(value) <= 200))
    throw new InvalidArgumentError('Give decibels from -200 to 200.');
  return value;
}

function knownZone(text: string): string {
  if (!isTimeZone(text)) throw new InvalidArgumentError(TIME_ZONE_ADVICE);
  return text;
}

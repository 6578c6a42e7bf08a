/** Flags that several commands share, so that each means the same everywhere. */
import { InvalidArgumentError, Option } from 'commander';

export function positiveNumber(text: string): number {
  const value = Number(text);
  if (!(value > 0 && Number.isFinite(value))) throw new InvalidArgumentError('Give a number above 0.');
  return value;
}

export function wholeNumber(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError('Give a whole number.');
  return Number(text);
}

export function portNumber(text: string): number {
  if (wholeNumber(text) > 65_535) throw new InvalidArgumentError('Give a port from 0 to 65535.');
  return Number(text);
}

const UNIT_SECONDS: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400 };

export function durationSeconds(text: string): number {
  const [, count, unit] = text.match(/^(\d+(?:\.\d+)?)([smhd])$/) ?? [];
  if (!count) throw new InvalidArgumentError('Give a number and s, m, h or d, such as 8h.');
  return Number(count) * UNIT_SECONDS[unit];
}

/** Each use gives one name, as a name may hold commas and a list would swallow the arguments after it. */
export function repeated(name: string, earlier: string[] = []): string[] {
  return [...earlier, name];
}

export const paceOption = (): Option =>
  new Option('--pace [times]', 'keep to the recorded time, or go this many times faster')
    .preset('1')
    .argParser(positiveNumber);

export const seedOption = (): Option =>
  new Option('--seed <n>', 'the same seed gives the same result').argParser(wholeNumber).default(1);

export const jsonOption = (): Option => new Option('--json', 'print JSON');

export const forceOption = (): Option => new Option('--force', 'replace the output if it exists');

export const labelsOption = (): Option =>
  new Option('--labels <table>', "a classifier's labels by asset, sensor and range of time, as CSV");

export const topologyOption = (): Option =>
  new Option('--topology <name|file>', 'composite, high-rate, concrete, or a YAML file').default('composite');

export const brokersOption = (): Option =>
  new Option('--brokers <host:port>', 'Kafka brokers, separated by commas');

export const namespaceOption = (): Option =>
  new Option('--namespace <name>', 'prefix of every topic and group').default('crackle');

export const partitionsOption = (): Option =>
  new Option('--partitions <n>', 'partitions of each topic in a new namespace (default: 6)').argParser(
    wholeNumber,
  );

/** The end of a command's help. */
export function example(...lines: string[]): string {
  return `\nExample:\n${lines.map((line) => `  ${line}`).join('\n')}`;
}

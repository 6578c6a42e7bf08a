/** The flags of every command that talks to Kafka. */
import { Option } from 'commander';
import { wholeNumber } from './options.ts';

export const partitionsOption = (): Option =>
  new Option('--partitions <n>', 'partitions of each topic in a new namespace (default: 6)').argParser(
    wholeNumber,
  );

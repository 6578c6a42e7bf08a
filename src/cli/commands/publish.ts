import { Command, Option } from 'commander';
import { addInputOptions, type InputFlags, inputOptionsOf } from '../input-options.ts';
import { partitionsOption } from '../kafka-options.ts';
import { brokersOption, example, namespaceOption, positiveNumber } from '../options.ts';
import { terminal } from '../reporter.ts';

interface Flags extends InputFlags {
  brokers: string;
  namespace: string;
  partitions?: number;
  pace?: number;
}

export const publishCommand = addInputOptions(
  new Command('publish')
    .description('send recordings to Kafka, as a DAQ would')
    .argument('<input...>', 'files or folders')
    .addOption(brokersOption().makeOptionMandatory())
    .addOption(namespaceOption())
    .addOption(partitionsOption())
    .addOption(
      new Option('--pace [times]', 'keep to the recorded time, or go this many times faster')
        .preset('1')
        .argParser(positiveNumber),
    ),
)
  .addHelpText('after', example('crackle publish coupon.wav --brokers 127.0.0.1:9092 --pace'))
  .action(async (inputs: string[], flags: Flags) => {
    const [{ openFeeds }, { publish }] = await Promise.all([
      import('../../jobs/feeds.ts'),
      import('../../jobs/publish.ts'),
    ]);
    const feeds = await openFeeds(inputs, inputOptionsOf(flags), terminal);
    const { records, samples } = await publish({ ...flags, feeds, reporter: terminal });
    console.log(`Published ${records} records with ${samples} samples to the namespace ${flags.namespace}.`);
  });

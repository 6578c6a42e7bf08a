import { Command } from 'commander';
import { brokersOption, example, forceOption, namespaceOption } from '../options.ts';
import { terminal } from '../reporter.ts';

interface Flags {
  brokers: string;
  namespace: string;
  out: string;
  force?: boolean;
}

export const exportCommand = new Command('export')
  .description('write the records that a topic has committed by now to a file')
  .argument('<topic>', 'such as events, states, transitions, damage, diagnoses, stages or dead-letters')
  .addOption(brokersOption().makeOptionMandatory())
  .addOption(namespaceOption())
  .requiredOption('--out <file>', '.jsonl or .csv, or .avro to keep waveforms and spectra')
  .addOption(forceOption())
  .addHelpText('after', example('crackle export states --brokers 127.0.0.1:9092 --out states.csv'))
  .action(async (topic: string, flags: Flags) => {
    const { exportTopic } = await import('../../jobs/export.ts');
    const count = await exportTopic({ ...flags, topic, reporter: terminal });
    console.log(`Wrote ${count} records to ${flags.out}.`);
  });

import { Command, Option } from 'commander';
import { CrackleError } from '../../errors.ts';
import type { LogSource } from '../../views/log/open-log.ts';
import { brokersOption, example, forceOption, namespaceOption } from '../options.ts';
import { terminal } from '../reporter.ts';
import { addSelectionOptions, type SelectionFlags, selectionOf } from '../selection-options.ts';

interface Flags extends SelectionFlags {
  run?: string;
  brokers?: string;
  namespace: string;
  out: string;
  force?: boolean;
}

export const exportCommand = addSelectionOptions(
  new Command('export')
    .description('write a topic, or one row for each hit, from Kafka or a run to a file')
    .argument('<topic>', 'hits, or a topic such as events, states, damage, diagnoses, alarms or dead-letters')
    .addOption(new Option('--run <folder>', 'what "crackle run" wrote').conflicts(['brokers', 'namespace']))
    .addOption(brokersOption())
    .addOption(namespaceOption()),
)
  .requiredOption('--out <file>', '.csv, .jsonl, .parquet or .xlsx, or .avro to keep waveforms and spectra')
  .addOption(forceOption())
  .addHelpText(
    'after',
    example(
      'crackle export hits --run results/ --out hits.xlsx',
      'crackle export states --brokers 127.0.0.1:9092 --asset turbine-07 --from now-7d --out states.parquet',
    ),
  )
  .action(async (topic: string, flags: Flags) => {
    const [source, selection] = [sourceOf(flags), selectionOf(flags)];
    const { exportTopic } = await import('../../jobs/export/export.ts');
    const count = await exportTopic({ ...flags, source, selection, topic, reporter: terminal });
    console.log(`Wrote ${count} ${topic === 'hits' ? 'hits' : 'records'} to ${flags.out}.`);
  });

function sourceOf({ run, brokers, namespace }: Flags): LogSource {
  if (run !== undefined) return { run };
  if (brokers !== undefined) return { brokers, namespace };
  throw new CrackleError('usage', 'Say where to read: --run FOLDER, or --brokers HOST:PORT.');
}

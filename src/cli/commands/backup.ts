import { Command } from 'commander';
import { brokersOption, example, forceOption, namespaceOption } from '../options.ts';
import { terminal } from '../reporter.ts';

interface Flags {
  brokers: string;
  namespace: string;
  data?: string;
  out: string;
  lean?: boolean;
  force?: boolean;
}

export const backupCommand = new Command('backup')
  .description("save a site's models, baselines, alarms and history as one file, while it runs")
  .addOption(brokersOption().makeOptionMandatory())
  .addOption(namespaceOption())
  .option('--data <folder>', "the gateway's --data, if it was given one")
  .requiredOption('--out <file|folder>', 'the backup. In a folder it is named by the namespace and the time')
  .option('--lean', 'leave out the events and results in Kafka that the history has too')
  .addOption(forceOption())
  .addHelpText('after', example('crackle backup --brokers 127.0.0.1:9092 --out /mnt/backups/'))
  .action(async (flags: Flags) => {
    const { backUp } = await import('../../jobs/backup.ts');
    const { path, bytes, data } = await backUp({ ...flags, reporter: terminal });
    const history = data === undefined ? 'without a history' : `with the history in ${data}`;
    console.log(`Wrote ${path} (${(bytes / 1e6).toFixed(1)} MB), ${history}.`);
  });

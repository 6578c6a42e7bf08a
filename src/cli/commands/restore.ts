import { Command } from 'commander';
import { brokersOption, example, namespaceOption } from '../options.ts';
import { terminal } from '../reporter.ts';

export const restoreCommand = new Command('restore')
  .description('put a backup into an empty namespace, as on a new machine')
  .argument('<backup>', 'what "crackle backup" wrote')
  .addOption(brokersOption().makeOptionMandatory())
  .addOption(namespaceOption())
  .option('--data <folder>', 'the --data that the gateway will be given, if any')
  .addHelpText('after', example('crackle restore site.backup.zip --brokers 127.0.0.1:9092'))
  .action(async (backup: string, flags: { brokers: string; namespace: string; data?: string }) => {
    const { restore } = await import('../../jobs/restore.ts');
    const { from, takenAt, data } = await restore({ ...flags, backup, reporter: terminal });
    console.log(`Restored ${from}, as it was at ${takenAt}, to the namespace ${flags.namespace}.`);
    if (data !== undefined) console.log(`The history is in ${data}.`);
    console.log('Start the workers, the gateway and the publishers as before.');
  });

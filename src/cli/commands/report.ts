import { Command } from 'commander';
import { CrackleError } from '../../errors.ts';
import { brokersOption, example, forceOption, namespaceOption, topologyOption } from '../options.ts';
import { terminal } from '../reporter.ts';
import { addSelectionOptions, type SelectionFlags, selectionOf } from '../selection-options.ts';

interface Flags extends SelectionFlags {
  out: string;
  force?: boolean;
  run?: string;
  brokers?: string;
  namespace: string;
  topology: string;
}

export const reportCommand = addSelectionOptions(
  new Command('report')
    .description('draw the figures of a run, a live site or a model into one HTML file')
    .argument('[folder]', 'what "crackle run" or "crackle train" wrote')
    .option('--run <folder>', 'the same as giving the folder alone')
    .requiredOption('--out <file.html>', 'the report, which needs no other file and no network')
    .addOption(forceOption())
    .addOption(brokersOption())
    .addOption(namespaceOption())
    .addOption(topologyOption()),
)
  .addHelpText(
    'after',
    example(
      'crackle report results/ --out report.html',
      'crackle report --brokers 127.0.0.1:9092 --asset blade-2 --from now-7d --out week.html',
    ),
  )
  .action(async (named: string | undefined, flags: Flags) => {
    const { out, force, brokers, namespace, run: folder = named } = flags;
    const options = { out, force, selection: selectionOf(flags), reporter: terminal };
    const { reportFolder, reportNamespace } = await import('../../jobs/report.ts');
    if (folder !== undefined && brokers === undefined) await reportFolder(folder, options);
    else if (brokers !== undefined && folder === undefined) {
      const { loadTopology } = await import('../../runtime/topology-file.ts');
      await reportNamespace({ brokers, namespace }, await loadTopology(flags.topology), options);
    } else
      throw new CrackleError(
        'usage',
        'Give either the folder of a run or a model, or --brokers for a live site.',
      );
    console.log(`Wrote ${out}.`);
  });

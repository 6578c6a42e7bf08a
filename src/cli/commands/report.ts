import { Command } from 'commander';
import { example, forceOption } from '../options.ts';
import { terminal } from '../reporter.ts';

export const reportCommand = new Command('report')
  .description('draw the figures of a run or of a model into one HTML file')
  .argument('<folder>', 'what "crackle run" or "crackle train" wrote')
  .requiredOption('--out <file.html>', 'the report, which needs no other file and no network')
  .addOption(forceOption())
  .addHelpText('after', example('crackle report results/ --out report.html'))
  .action(async (folder: string, flags: { out: string; force?: boolean }) => {
    const { writeReport } = await import('../../jobs/report/report.ts');
    await writeReport({ ...flags, folder, reporter: terminal });
    console.log(`Wrote ${flags.out}.`);
  });

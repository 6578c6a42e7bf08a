import { Command } from 'commander';
import { example, seedOption } from '../options.ts';
import { terminal } from '../reporter.ts';
import { stopSignal } from '../signals.ts';

export const demoCommand = new Command('demo')
  .description('train on a simulated coupon, and follow another until it breaks')
  .option('--kafka', 'stream it through a local Apache Kafka (needs Java and Maven)')
  .option('--stay', 'keep the dashboard up until stopped (the default in a terminal)')
  .option('--no-stay', 'end with the result')
  .addOption(seedOption())
  .addHelpText('after', example('crackle demo'))
  .action(async (flags: { kafka?: boolean; stay?: boolean; seed: number }) => {
    const { runDemo } = await import('../../jobs/demo/demo.ts');
    const { demoText } = await import('../demo-text.ts');
    const { statesModelText } = await import('../states-text.ts');
    const stays = flags.stay ?? (process.stdin.isTTY && process.stdout.isTTY && !process.env.CI);
    await runDemo({
      ...flags,
      reporter: terminal,
      onStatesModel: (folder) => console.log(`\n${statesModelText(folder)}\n`),
      onResult: (result) => console.log(`\n${demoText(result)}\n`),
      stay: stays ? stopSignal : undefined,
    });
  });

import { Command } from 'commander';
import { example, seedOption } from '../options.ts';
import { terminal } from '../reporter.ts';
import { percent, table } from '../table.ts';

export const demoCommand = new Command('demo')
  .description('train on a simulated coupon, and follow another until it breaks')
  .option('--kafka', 'stream it through a local Apache Kafka (needs Java and Maven)')
  .addOption(seedOption())
  .addHelpText('after', example('crackle demo'))
  .action(async (flags: { kafka?: boolean; seed: number }) => {
    const { runDemo } = await import('../../jobs/demo/demo.ts');
    const { PERIOD_S } = await import('../../jobs/demo/timeline.ts');
    const { statesModelText } = await import('../states-text.ts');
    const { truth, periods } = await runDemo({
      ...flags,
      reporter: terminal,
      onStatesModel: (folder) => console.log(`\n${statesModelText(folder)}\n`),
    });
    const header = [
      'From',
      'Simulated hits',
      'of them severe',
      'Events',
      'Severe states',
      'Severe diagnoses',
    ];
    const rows = periods.map(({ hits, severeHits, events, severeStates, severeDiagnoses, worsening }, i) => [
      `${i * PERIOD_S} s`,
      hits,
      percent(severeHits / hits),
      events,
      percent(severeStates / events),
      percent(severeDiagnoses / events),
      worsening.toFixed(2),
    ]);
    const seconds = (timeUs: number | null): string => `${(Number(timeUs) / 1e6).toFixed(1)} s`;
    console.log(`\n${table([...header, 'P(mild → severe)'], rows)}\n`);
    console.log(
      `The simulated damage set in at ${seconds(truth.onsetUs)}, and the coupon broke at ${seconds(truth.ruptureUs)}.`,
    );
  });

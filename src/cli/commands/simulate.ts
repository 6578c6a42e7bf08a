import { Command } from 'commander';
import { jsonText } from '../../json-text.ts';
import { example, forceOption, jsonOption, positiveNumber, seedOption, wholeNumber } from '../options.ts';
import { terminal } from '../reporter.ts';

interface Flags {
  out: string;
  duration?: number;
  sensors?: number;
  hitRate?: number;
  failure: boolean;
  seed: number;
  force?: boolean;
  json?: boolean;
}

export const simulateCommand = new Command('simulate')
  .description('write a simulated recording of a coupon that is pulled until it breaks')
  .requiredOption('--out <file>', '.wav for the continuous signal, .npz for hits labelled minor or severe')
  .option('--duration <s>', 'length of the test (default: 60)', positiveNumber)
  .option('--sensors <n>', 'channels of a .wav file (default: 2)', wholeNumber)
  .option('--hit-rate <n>', 'hits per second while the coupon is sound (default: 40)', positiveNumber)
  .option('--no-failure', 'keep the coupon sound to the end')
  .addOption(seedOption())
  .addOption(forceOption())
  .addOption(jsonOption())
  .addHelpText('after', example('crackle simulate --out coupon.wav --duration 30 --json > truth.json'))
  .action(async ({ out, duration, sensors, hitRate, failure, seed, force, json }: Flags) => {
    const { simulate } = await import('../../jobs/simulate.ts');
    const options = {
      out,
      force,
      seed,
      sensors,
      durationS: duration,
      hitsPerSecond: hitRate,
      fails: failure,
    };
    const truth = await simulate(options, terminal);
    const { hits, onsetUs, ruptureUs } = truth;
    const severe = hits.filter(({ label }) => label === 'severe').length;
    const course =
      onsetUs === null || ruptureUs === null
        ? 'The coupon stays sound.'
        : `Damage grows from ${(onsetUs / 1e6).toFixed(1)} s, and the coupon breaks at ${(ruptureUs / 1e6).toFixed(1)} s.`;
    console.log(
      json
        ? jsonText(truth)
        : `Wrote ${out}: ${hits.length} simulated hits, ${severe} of them severe. ${course}`,
    );
  });

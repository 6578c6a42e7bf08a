import { Command } from 'commander';
import type { ChannelSummary } from '../../jobs/inspect.ts';
import { jsonText } from '../../json-text.ts';
import { addInputOptions, type InputFlags, inputOptionsOf } from '../input-options.ts';
import { example, jsonOption } from '../options.ts';
import { terminal } from '../reporter.ts';
import { table } from '../table.ts';

export const inspectCommand = addInputOptions(new Command('inspect'))
  .description('show the channels of recordings, as Crackle reads them')
  .argument('<input...>', 'files or folders')
  .addOption(jsonOption())
  .addHelpText('after', example('crackle inspect coupon.wav'))
  .action(async (inputs: string[], flags: InputFlags & { json?: boolean }) => {
    const { inspect } = await import('../../jobs/inspect.ts');
    const inspection = await inspect(inputs, inputOptionsOf(flags), terminal);
    console.log(flags.json ? jsonText(inspection) : describe(inspection.channels));
  });

const MAX_LABELS_SHOWN = 6;

const COLUMNS: Record<string, (channel: ChannelSummary) => string> = {
  asset: ({ asset }) => asset,
  sensor: ({ name }) => name,
  mode: ({ mode }) => mode,
  'rate (Hz)': ({ sampleRateHz }) => amount(sampleRateHz),
  records: ({ records }) => amount(records),
  samples: ({ samples }) => amount(samples),
  'span (s)': ({ fromUs, untilUs }) => rounded((untilUs - fromUs) / 1e6),
  'min (V)': ({ minVolts }) => rounded(minVolts),
  'max (V)': ({ maxVolts }) => rounded(maxVolts),
  calibrated: ({ calibrated }) => (calibrated ? 'yes' : 'no'),
  gaps: ({ gaps }) => (gaps ? amount(gaps) : ''),
  load: ({ load }) => (load ? `${rounded(load.min)} to ${rounded(load.max)}` : ''),
  labels: ({ labels }) => {
    const counts = Object.entries(labels).map(([label, count]) => `${label} (${count})`);
    return counts.length > MAX_LABELS_SHOWN ? `${counts.length} different` : counts.join(', ');
  },
};

function describe(channels: ChannelSummary[]): string {
  if (channels.length === 0) return 'No channel has any samples.';
  const used = Object.entries(COLUMNS).filter(([, cell]) => channels.some(cell));
  const text = table(
    used.map(([heading]) => heading),
    channels.map((one) => used.map(([, cell]) => cell(one))),
  );
  if (channels.every(({ calibrated }) => calibrated)) return text;
  return `${text}\n\nUncalibrated volts and decibels are only relative. Give --gain-db for volts, or --volts-per-count for counts.`;
}

const amount = (value: number): string => value.toLocaleString('en');
const rounded = (value: number): string => `${Number(value.toPrecision(4))}`;

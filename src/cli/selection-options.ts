/** The flags that pick a part of history. */
import { type Command, InvalidArgumentError, Option } from 'commander';
import { CrackleError } from '../errors.ts';
import { eventTimeUsOf } from '../records/event-time.ts';
import type { Selection } from '../records/selection.ts';
import { durationSeconds, repeated } from './options.ts';

export interface SelectionFlags {
  from?: number;
  to?: number;
  asset?: string[];
  sensor?: string[];
}

/** Microseconds of event time, from a date (UTC unless it says otherwise), seconds, or a span before now. */
export function eventTimeUs(text: string): number {
  if (text.startsWith('now-')) return Math.round(Date.now() * 1000 - durationSeconds(text.slice(4)) * 1e6);
  const timeUs = eventTimeUsOf(text);
  if (timeUs === undefined) {
    throw new InvalidArgumentError(
      'Give a date such as 2026-03-01 or 2026-03-01T14:30+01:00, now-6h (s, m, h or d), or seconds.',
    );
  }
  return timeUs;
}

export const assetOption = (): Option =>
  new Option('--asset <name>', 'only this asset; repeat it for more').argParser(repeated);

export function addSelectionOptions(command: Command): Command {
  return command
    .option('--from <time>', 'first event time: a UTC date, now-6h, or seconds if undated', eventTimeUs)
    .option('--to <time>', 'the event time to stop before', eventTimeUs)
    .addOption(assetOption())
    .option('--sensor <name>', 'only this sensor; repeat it for more', repeated);
}

export function selectionOf({ from, to, asset, sensor }: SelectionFlags): Selection {
  if (from !== undefined && to !== undefined && to <= from) {
    throw new CrackleError('usage', '--to must be later than --from.');
  }
  return { fromUs: from, toUs: to, assets: asset, sensors: sensor };
}

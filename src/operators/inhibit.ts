/** An asset's inhibit, as an operator follows it along a stream. */
import { commandError, nextInhibit } from '../records/commands.ts';
import type { Command } from '../records/generated.ts';
import { assetKey } from '../records/stream.ts';
import type { Store } from './operator.ts';

/** An expired inhibit is forgotten this long afterwards, when no sensor can still be inside it. */
const FORGET_AFTER_US = 60_000_000;

export interface Inhibitable {
  inhibit: { readonly command: Command; endUs: number | null } | null;
}

export function obeyInhibit(holder: Inhibitable, command: Command): void {
  const standing = nextInhibit(holder.inhibit?.command, command);
  if (standing !== holder.inhibit?.command)
    holder.inhibit = standing ? { command: standing, endUs: null } : null;
}

/**
 * It covers the records that follow it until it is released or expires. Records may be dated far from the
 * wall clock, so it also expires once they have run for its whole duration.
 */
export function isInhibited(holder: Inhibitable, timeUs: number): boolean {
  const { inhibit } = holder;
  if (inhibit === null) return false;
  const { untilUs, timeUs: givenUs } = inhibit.command;
  inhibit.endUs ??= (untilUs ?? givenUs) + Math.min(0, timeUs - givenUs);
  if (timeUs >= inhibit.endUs + FORGET_AFTER_US) holder.inhibit = null;
  return timeUs < inhibit.endUs;
}

/** Keeps an asset's inhibit under the asset's key, for `isUnderInhibit`, and passes the command on. */
export function followInhibit(command: Command, { state }: { state: Store<unknown> }): Command[] {
  const holder = (state.get(assetKey(command)) as Inhibitable | undefined) ?? { inhibit: null };
  if (commandError(command) === null) obeyInhibit(holder, command);
  keep(holder, command, state);
  return [command];
}

/** The tag is not enough: events that were detected beside the DAQ meet their inhibit only in Kafka. */
export function isUnderInhibit(
  record: { asset: string; timeUs: number; inhibited: boolean },
  state: Store<unknown>,
): boolean {
  const holder = state.get(assetKey(record)) as Inhibitable | undefined;
  if (!holder) return record.inhibited;
  const isCovered = isInhibited(holder, record.timeUs);
  keep(holder, record, state);
  return isCovered || record.inhibited;
}

function keep(holder: Inhibitable, of: { asset: string }, state: Store<unknown>): void {
  if (holder.inhibit) state.set(assetKey(of), holder);
  else state.delete(assetKey(of));
}

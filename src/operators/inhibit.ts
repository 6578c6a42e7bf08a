/** An asset's inhibit, as an operator follows it along a stream. */
import { nextInhibit } from '../records/commands.ts';
import type { Command } from '../records/generated.ts';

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

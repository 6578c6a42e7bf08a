/** Whether a kind of event grows more common as the load rises or the recordings go on: the mark of damage. */
import { z } from 'zod';
import type { Example } from './training-set.ts';

/** The log-likelihood ratio that makes a rise evidence. Steady emission reaches it in under 1 training in 100. */
const EVIDENCE = 9;
/** A rise must also multiply the odds by this much. */
const LEAST_ODDS_RATIO = 2;
/** The start that is taken for sound holds this many events, or a quarter of them all. */
const SOUND_EVENTS = 100;

export const rise = z.object({
  with: z.enum(['load', 'life']),
  /** The share of such events at the start, and from where it has risen. */
  from: z.number(),
  to: z.number(),
});
export type Rise = z.infer<typeof rise>;

type Placed = Pick<Example, 'load' | 'life'>;

export interface Trend<Event> {
  readonly rise: Rise;
  readonly strength: number;
  /** The events from before the rise. */
  readonly sound: Event[];
}

/** The clearest rise in the share of marked events, or null if there is no evidence of one. */
export function trendOf<Event extends Placed>(
  events: readonly Event[],
  isMarked: (event: Event) => boolean,
): Trend<Event> | null {
  const trends = (['load', 'life'] as const).flatMap((axis): Trend<Event>[] => {
    const placed = events.filter((event) => event[axis] !== null);
    // Machines give compression as a negative load.
    const placeOf = (event: Event): number => Math.abs(event[axis] ?? 0);
    const ordered = placed.sort((a, b) => placeOf(a) - placeOf(b) || a.life - b.life);
    const totals = runningTotals(ordered.map(isMarked));
    const step = clearestStep(totals, (at) => placeOf(ordered[at]) > placeOf(ordered[at - 1]));
    const strength = step.strength / clumping(events.map(isMarked));
    if (strength < EVIDENCE) return [];
    const count = calmestStart(totals, step.at);
    const from = totals[count] / count;
    const to = (totals[ordered.length] - totals[step.at]) / (ordered.length - step.at);
    if (to * (1 - from) < LEAST_ODDS_RATIO * from * (1 - to)) return [];
    return [{ rise: { with: axis, from, to }, strength, sound: ordered.slice(0, count) }];
  });
  return strongest(trends) ?? null;
}

export function strongest<T extends { strength: number }>(trends: readonly T[]): T | undefined {
  return trends.toSorted((a, b) => b.strength - a.strength)[0];
}

/** How many of the first 0, 1, 2… are marked. */
function runningTotals(marks: readonly boolean[]): number[] {
  let total = 0;
  return [0, ...marks.map((isMarked) => (total += Number(isMarked)))];
}

/** Where a lower share followed by a higher one explains the marks best, and by what log-likelihood ratio. */
function clearestStep(
  totals: readonly number[],
  mayCut: (at: number) => boolean,
): { at: number; strength: number } {
  const all = totals.length - 1;
  let best = { at: 0, strength: 0 };
  for (let at = 1; at < all; at++) {
    const later = totals[all] - totals[at];
    if (later / (all - at) <= totals[at] / at || !mayCut(at)) continue;
    const strength = fitOf(totals[at], at) + fitOf(later, all - at) - fitOf(totals[all], all);
    if (strength > best.strength) best = { at, strength };
  }
  return best;
}

function fitOf(marked: number, all: number): number {
  const term = (count: number): number => (count > 0 ? count * Math.log(count / all) : 0);
  return term(marked) + term(all - marked);
}

/**
 * How many times the variance of independent marks these have, as events of a kind come in runs. It is taken
 * over short stretches, within which a rise changes little.
 */
function clumping(marks: readonly boolean[]): number {
  const stretch = 40;
  let changes = 0;
  let expected = 0;
  for (let start = 0; start < marks.length; start += stretch) {
    const part = marks.slice(start, start + stretch);
    const marked = part.filter(Boolean).length;
    changes += part.filter((mark, i) => i > 0 && mark !== part[i - 1]).length;
    expected += (2 * marked * (part.length - marked)) / part.length;
  }
  const correlation = Math.max(0, 1 - (changes + 1) / (expected + 1));
  return (1 + correlation) / (1 - correlation);
}

/** The length of the start whose share is most surely low: that with the least upper confidence bound. */
function calmestStart(totals: readonly number[], stepAt: number): number {
  const least = Math.min(SOUND_EVENTS, Math.ceil((totals.length - 1) / 4));
  const boundOf = (count: number): number => {
    const share = (totals[count] + 2) / (count + 4);
    return share + 2 * Math.sqrt((share * (1 - share)) / count);
  };
  let best = least;
  for (let count = least; count <= stepAt; count++) if (boundOf(count) < boundOf(best)) best = count;
  return best;
}

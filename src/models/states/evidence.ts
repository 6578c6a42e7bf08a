/** Whether a kind of event grows more common as the load rises or the recordings go on: the mark of damage. */
import { z } from 'zod';
import type { Example } from './training-set.ts';

/** The log-likelihood ratio that makes a rise evidence. Steady emission seldom reaches it. */
const EVIDENCE = 9;
/** A rise must also multiply the odds by this much. */
const LEAST_ODDS_RATIO = 2;
/** Longer than a run of like events, and short beside a life. */
const BLOCK_EVENTS = 20;
/** The start that is taken for sound holds at least this share of the events, within these limits. */
const SOUND_EVENTS = { share: 1 / 32, fewest: 20, most: 100 };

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

/** The clearest rise in the share of marked events, however weak. */
export function trendOf<Event extends Placed>(
  events: readonly Event[],
  isMarked: (event: Event) => boolean,
): Trend<Event> | undefined {
  const trends = (['load', 'life'] as const).flatMap((axis): Trend<Event>[] => {
    const placed = events.filter((event) => event[axis] !== null);
    // Machines give compression as a negative load.
    const placeOf = (event: Event): number => Math.abs(event[axis] ?? 0);
    const ordered = placed.toSorted((a, b) => placeOf(a) - placeOf(b));
    const totals = runningTotals(ordered.map(isMarked));
    const step = clearestStep(totals, (at) => placeOf(ordered[at]) > placeOf(ordered[at - 1]));
    if (step.strength === 0) return [];
    const count = calmestStart(totals, step.at);
    const from = totals[count] / count;
    const to = (totals[ordered.length] - totals[step.at]) / (ordered.length - step.at);
    if (oddsRatioOf({ from, to }) < LEAST_ODDS_RATIO) return [];
    const strength = step.strength / clumping(placed.map(isMarked));
    return [{ rise: { with: axis, from, to }, strength, sound: ordered.slice(0, count) }];
  });
  return strongest(trends);
}

export function oddsRatioOf({ from, to }: Omit<Rise, 'with'>): number {
  return (to * (1 - from)) / (from * (1 - to));
}

export function isEvidence<T extends { strength: number }>(trend: T | undefined): trend is T {
  return trend !== undefined && trend.strength >= EVIDENCE;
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
 * How many times the variance of independent marks these have, as events of a kind come in runs. It compares
 * neighbouring blocks, between which a rise changes little.
 */
function clumping(marks: readonly boolean[]): number {
  const totals = runningTotals(marks);
  let squares = 0;
  for (let at = BLOCK_EVENTS; at + BLOCK_EVENTS < totals.length; at++) {
    const [before, after] = [totals[at] - totals[at - BLOCK_EVENTS], totals[at + BLOCK_EVENTS] - totals[at]];
    squares += (after - before) ** 2;
  }
  const share = totals[marks.length] / marks.length;
  const expected = Math.max(0, totals.length - 2 * BLOCK_EVENTS) * 2 * BLOCK_EVENTS * share * (1 - share);
  return expected > 0 ? Math.max(1, squares / expected) : 1;
}

/** The length of the start whose share is most surely low: that with the least upper confidence bound. */
function calmestStart(totals: readonly number[], stepAt: number): number {
  const { share, fewest, most } = SOUND_EVENTS;
  const all = totals.length - 1;
  const least = Math.min(Math.max(Math.ceil(share * all), fewest), most, all);
  const boundOf = (count: number): number => {
    const marked = (totals[count] + 2) / (count + 4);
    return marked + 3 * Math.sqrt((marked * (1 - marked)) / count);
  };
  let best = least;
  for (let count = least; count <= stepAt; count++) if (boundOf(count) < boundOf(best)) best = count;
  return best;
}

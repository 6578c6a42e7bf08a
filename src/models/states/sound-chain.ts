/** The Markov chain of sound material, as training saw it. It is each sensor's baseline until that has its own. */
import { z } from 'zod';
import { sensorKey } from '../../records/stream.ts';
import { logOdds } from '../drift-test.ts';
import type { Prior } from '../sensor-chain.ts';
import type { Example } from './training-set.ts';

/** Sensors differ by at least this many log-odds, even in states that their coupling does not touch. */
const LEAST_SPREAD = 0.25;
const ONE_SIDED_95 = 1.645;
/** A state's own transitions are mixed with this many that follow the overall share, as it may have few. */
const SMOOTHING = 30;

export const soundChain = z.object({
  /** Events in each state. */
  events: z.array(z.int()),
  /** The same if a better coupling had made them all louder. */
  louderEvents: z.array(z.int()),
  /** As transitions[from][to]. */
  transitions: z.array(z.array(z.int())),
});
export type SoundChain = z.infer<typeof soundChain>;

export interface UpperStates {
  /** Their first rank. */
  readonly from: number;
  /** Null for a model that does not carry the chain of sound material. */
  readonly prior: Prior | null;
}

interface Ranked extends Pick<Example, 'asset' | 'sensor' | 'ordinal'> {
  readonly rank: number;
  readonly louderRank: number;
}

export function soundChainOf(sound: readonly Ranked[], stateCount: number): SoundChain {
  const zeros = (): number[] => new Array<number>(stateCount).fill(0);
  const chain = { events: zeros(), louderEvents: zeros(), transitions: zeros().map(zeros) };
  const ranks = new Map(sound.map((event) => [`${sensorKey(event)}${event.ordinal}`, event.rank]));
  for (const event of sound) {
    chain.events[event.rank]++;
    chain.louderEvents[event.louderRank]++;
    const before = ranks.get(`${sensorKey(event)}${event.ordinal - 1}`);
    if (before !== undefined) chain.transitions[before][event.rank]++;
  }
  return chain;
}

/** The spread allows for what coupling may do, and for the chain's own error. */
export function priorOf({ events, louderEvents, transitions }: SoundChain, upperFrom: number): Prior {
  const upperShare = (counts: number[]): number => (sum(counts.slice(upperFrom)) + 0.5) / (sum(counts) + 1);
  const share = upperShare(events);
  const error = 1 / Math.sqrt((sum(events) + 1) * share * (1 - share));
  const coupling = Math.max(LEAST_SPREAD, logOdds(upperShare(louderEvents)) - logOdds(share));
  const spread = Math.hypot(coupling, ONE_SIDED_95 * error);
  const after = (rows: number[][]): number => {
    const upper = sum(rows.flatMap((row) => row.slice(upperFrom)));
    return (upper + SMOOTHING * share) / (sum(rows.flat()) + SMOOTHING);
  };
  const sound = [after(transitions.slice(0, upperFrom)), after(transitions.slice(upperFrom))];
  return { sound, spread };
}

/** `order` lists the present ranks in their new order. */
export function reordered(chain: SoundChain, order: readonly number[]): SoundChain {
  const inOrder = <T>(byRank: readonly T[]): T[] => order.map((rank) => byRank[rank]);
  return {
    events: inOrder(chain.events),
    louderEvents: inOrder(chain.louderEvents),
    transitions: inOrder(chain.transitions).map(inOrder),
  };
}

function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

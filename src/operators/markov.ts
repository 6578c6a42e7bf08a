import { z } from 'zod';
import { forecast, type Matrix, stationaryShares, transitionProbabilities } from '../models/markov-chain.ts';
import { isCounted } from '../models/states/ranks.ts';
import { hasSteppedBack } from '../records/event-time.ts';
import type { DamageState, Transition } from '../records/generated.ts';
import { originOf, type Stream } from '../records/stream.ts';
import { defineOperator } from './operator.ts';

/** A window in time slides in this many steps, so that its state stays small at any event rate. */
const SLOTS_PER_WINDOW = 100;

const settings = z.strictObject({
  window: z.int().min(1).max(10_000).default(200).describe('Transitions in the sliding window.'),
  windowSeconds: z
    .number()
    .positive()
    .optional()
    .describe('A window of event time in place of that. It slides in steps of a hundredth of its length.'),
  forecastSteps: z
    .int()
    .min(1)
    .max(1_000_000)
    .default(10)
    .describe('How many events ahead the forecast looks.'),
});

type Settings = z.infer<typeof settings>;

/** A slot is the transition's number in a window by count, and its step of time in a window by time. */
type SlotCount = [slot: number, from: number, to: number, count: number];

interface Chain {
  runId: string;
  modelId: string;
  /** The state of the last event; null after a gap or an inhibit, which hides the steps that followed. */
  previous: number | null;
  /** How the slots are numbered. */
  windowSeconds: number | undefined;
  tallies: SlotCount[];
  counts: Matrix;
}

export const markov = defineOperator<'state', 'transition', Settings, Chain>({
  description:
    "Counts each sensor's transitions between damage states in a sliding window, and forecasts from them.",
  reads: 'state',
  writes: 'transition',
  settings,
  stateVersion: 1,

  process(records, { settings, bySensor, isInhibited }) {
    return records.flatMap((record): Stream<Transition>[] => {
      const saved = bySensor.get(record);
      if (record.kind !== 'state') {
        if (record.kind === 'end' && record.runId === saved?.runId) bySensor.delete(record);
        if (record.kind === 'gap' && record.reason !== 'pause' && saved)
          bySensor.set(record, { ...saved, previous: null });
        return [record];
      }
      const inhibited = isInhibited(record);
      if (inhibited && saved) bySensor.set(record, { ...saved, previous: null });
      if (inhibited || !isCounted(record)) return [];

      const chain = saved && continues(saved, record, settings) ? saved : newChain(record, settings);
      const from = chain.previous;
      chain.previous = record.state;
      bySensor.set(record, chain);
      if (from === null) return [];
      slide(chain, from, record, settings);
      return [transition(chain.counts, from, record, settings)];
    });
  },
});

function continues(
  chain: Chain,
  { runId, modelId, timeUs }: DamageState,
  { windowSeconds }: Settings,
): boolean {
  const lastSlot = chain.tallies.at(-1)?.[0];
  // A window in time cannot slide back with a clock that is set back.
  if (windowSeconds && lastSlot !== undefined) {
    if (hasSteppedBack(timeUs, (lastSlot * windowSeconds * 1e6) / SLOTS_PER_WINDOW)) return false;
  }
  return chain.runId === runId && chain.modelId === modelId && chain.windowSeconds === windowSeconds;
}

function newChain({ runId, modelId, stateCount }: DamageState, { windowSeconds }: Settings): Chain {
  const counts = Array.from({ length: stateCount }, () => new Array<number>(stateCount).fill(0));
  return { runId, modelId, previous: null, windowSeconds, tallies: [], counts };
}

/** Adds one transition, and drops those that have left the window. */
function slide({ tallies, counts }: Chain, from: number, record: DamageState, settings: Settings): void {
  const { window, windowSeconds } = settings;
  const to = record.state;
  const lastSlot = tallies.at(-1)?.[0] ?? Number.NEGATIVE_INFINITY;
  const [slot, slots] =
    windowSeconds === undefined
      ? [Math.max(lastSlot + 1, 0), window]
      : [
          Math.max(lastSlot, Math.floor((record.timeUs * SLOTS_PER_WINDOW) / (windowSeconds * 1e6))),
          SLOTS_PER_WINDOW,
        ];

  const same = slot === lastSlot && tallies.findLast(([s, f, t]) => s === slot && f === from && t === to);
  if (same) same[3]++;
  else tallies.push([slot, from, to, 1]);
  counts[from][to]++;

  const expired = tallies.findIndex(([s]) => s > slot - slots);
  for (const [, f, t, count] of tallies.splice(0, expired)) counts[f][t] -= count;
}

function transition(
  counts: Matrix,
  from: number,
  record: DamageState,
  { forecastSteps }: Settings,
): Transition {
  const { eventId, modelId, state: to, severeFrom, calibrated } = record;
  return {
    kind: 'transition',
    ...originOf(record),
    eventId,
    modelId,
    from,
    to,
    severeFrom,
    counts: counts.map((row) => [...row]),
    probabilities: transitionProbabilities(counts),
    stationary: stationaryShares(counts, to),
    forecastSteps,
    forecast: forecast(counts, to, forecastSteps),
    calibrated,
  };
}

import { z } from 'zod';
import { tailMultiple } from './budget.ts';
import { armed, defineCriterion, learning, type Moment, ruleSettings } from './criterion.ts';
import { addToReference, newReference, type Reference, referenceValues } from './reference.ts';
import { lap, newStopwatch, type Stopwatch } from './stopwatch.ts';

const MIN_WINDOWS = 5;
/** The variance of so many clusters is often only half of the true one. */
const SETTLING_WINDOWS = 10;
/** The window slides in this many steps, so that no surge is cut in two. */
const SLICES = 5;

const settings = z.strictObject({
  watch: z.literal('surge').describe("A burst of hits beyond the sensor's usual rate and burstiness."),
  windowSeconds: z.number().positive().default(5).describe('Hits are counted in windows this long.'),
  factor: z.number().min(1).default(3).describe('The least multiple of the usual count that trips it.'),
  learnEvents: z.int().min(1).default(5).describe('The hits that arm the rule, in five windows or more.'),
  ...ruleSettings('medium'),
});

type Settings = z.infer<typeof settings>;

interface Memory {
  readonly stopwatch: Stopwatch;
  /** The hits in each slice of the window, oldest first. */
  readonly slices: number[];
  /** How much of the newest slice has passed, from 0 to 1. */
  phase: number;
  /** Slices that have left the window, from one with a hit on. They are learned once they fill a window. */
  past: number[];
  /** Of hits per second. Only windows with a hit count, so neither silence nor a gap passes for calm. */
  readonly reference: Reference;
}

const start = (reference = newReference(), hits = 0): Memory => ({
  stopwatch: newStopwatch(),
  slices: [...Array(SLICES - 1).fill(0), hits],
  phase: 0,
  past: [],
  reference,
});

export const surge = defineCriterion({
  reads: 'event',
  settings,
  start: () => start(),
  upgrade(saved) {
    const { reference, hits, hitsBefore } = saved as Pick<Memory, 'reference'> & Record<string, number>;
    return start(reference, Math.max(hits, hitsBefore));
  },
  observe(memory, event, settings, moment) {
    slide(memory, lap(memory.stopwatch, event), settings, moment);
    memory.slices[SLICES - 1]++;
    return true;
  },
  tick: (memory, progress, settings, moment) =>
    slide(memory, lap(memory.stopwatch, progress), settings, moment),
  judge({ slices, past, reference: { adopted, mean, count } }, settings, { active }) {
    const { learnEvents, windowSeconds } = settings;
    if (!adopted) {
      const hits = Math.round(mean * count * windowSeconds) + sum(past) + sum(slices);
      return learning(Math.min(hits, learnEvents - 1), learnEvents);
    }
    const limitHz = limitOf(adopted, settings);
    // It clears once windows stay under half way back to the usual rate.
    return armed(sum(slices) / windowSeconds >= (active ? (limitHz + adopted[0]) / 2 : limitHz));
  },
  explain({ slices, reference: { adopted } }, settings) {
    const { windowSeconds } = settings;
    const hits = sum(slices);
    const usual = adopted ? `, against a usual ${Number((adopted[0] * windowSeconds).toPrecision(2))}` : '';
    return {
      message: `${hits} hits came within ${windowSeconds} s${usual}.`,
      value: hits / windowSeconds,
      baseline: adopted?.[0] ?? null,
      limit: adopted && limitOf(adopted, settings),
      unit: '1/s',
    };
  },
  baseline: {
    values: referenceValues,
    save: ({ reference }) => reference.adopted,
    load: (values) => start(newReference(values)),
  },
});

/** Hits are learned only after they have left the window, so the start of a surge is not held against it. */
function slide(memory: Memory, seconds: number | null, settings: Settings, { active }: Moment): void {
  // Two windows empty both `slices` and `past`, as a clock that starts again must.
  const passed = memory.phase + SLICES * Math.min(seconds === null ? 2 : seconds / settings.windowSeconds, 2);
  memory.phase = passed % 1;
  for (let step = 1; step <= passed; step++) {
    const hits = memory.slices.shift() ?? 0;
    memory.slices.push(0);
    if (hits > 0 || memory.past.length > 0) memory.past.push(hits);
    if (memory.past.length < SLICES) continue;
    if (!active) learn(memory.reference, sum(memory.past), settings);
    memory.past = [];
  }
}

function learn(reference: Reference, hits: number, settings: Settings): void {
  const { windowSeconds, learnEvents } = settings;
  const rateHz = hits / windowSeconds;
  if (reference.adopted && rateHz >= limitOf(reference.adopted, settings)) return;
  const isEnough = ({ mean, count }: Reference): boolean =>
    count >= MIN_WINDOWS && Math.round(mean * count * windowSeconds) >= learnEvents;
  addToReference(reference, rateHz, isEnough);
}

/**
 * The rate that a sound window reaches as seldom as the budget allows. Its count is taken to be a sum of clusters
 * of geometric size: about normal where they are many, and with the exponential tail of one where they are few.
 */
function limitOf(
  [meanHz, varianceHz2, count]: number[],
  { windowSeconds, factor, budget }: Settings,
): number {
  const [mean, seen] = [meanHz * windowSeconds, varianceHz2 * windowSeconds ** 2];
  // A baseline from Crackle 0.1.0 counts empty windows too.
  const windows = Math.max(MIN_WINDOWS, count * Math.min(mean, 1));
  // A short history may not have shown the large clusters: allow for them, up to one cluster for a whole window.
  const variance = Math.max(seen, Math.min(seen * (1 + SETTLING_WINDOWS / windows), mean * (mean - 1)));
  const clusterTail = 0.5 + (mean > 0 ? variance / mean : 0);
  const multiple = tailMultiple(budget, windows, count * windowSeconds);
  const excess = Math.hypot(Math.sqrt(2 * variance * multiple), clusterTail * multiple);
  return Math.max(factor * mean, mean + excess) / windowSeconds;
}

function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

import { z } from 'zod';
import { secondsPerFalseAlarm } from './budget.ts';
import { addToReference, newReference, type Reference, referenceValues } from './reference.ts';
import { armed, defineWatch, learning, type Moment, ruleSettings } from './watch.ts';

const MIN_WINDOWS = 5;

const settings = z.strictObject({
  watch: z.literal('surge').describe("A burst of hits beyond the sensor's usual rate and burstiness."),
  windowSeconds: z.number().positive().default(5).describe('Hits are counted in windows this long.'),
  factor: z.number().min(1).default(3).describe('The least multiple of the usual count that trips it.'),
  learnEvents: z.int().min(10).default(1000).describe('The hits that arm the rule, in five windows or more.'),
  ...ruleSettings('medium'),
});

type Settings = z.infer<typeof settings>;

interface Memory {
  window: number | null;
  hits: number;
  /** In the window before this one, so that a lasting surge is one unbroken breach. */
  hitsBefore: number;
  /** Of hits per second in a window. */
  readonly reference: Reference;
}

const start = (adopted: number[] | null = null): Memory => ({
  window: null,
  hits: 0,
  hitsBefore: 0,
  reference: newReference(adopted),
});

export const surge = defineWatch({
  reads: 'event',
  settings,
  start: () => start(),
  observe(memory, _event, settings, moment) {
    enterWindow(memory, settings, moment);
    memory.hits++;
    return true;
  },
  tick: (memory, _progress, settings, moment) => enterWindow(memory, settings, moment),
  judge({ hits, hitsBefore, reference: { adopted, mean, count } }, settings, { active }) {
    const { learnEvents, windowSeconds } = settings;
    if (!adopted)
      return learning(
        Math.min(Math.round(mean * count * windowSeconds) + hits, learnEvents - 1),
        learnEvents,
      );
    const limit = limitOf(adopted, settings);
    // It clears once windows stay under half way back to the usual rate.
    return armed(Math.max(hits, hitsBefore) / windowSeconds >= (active ? (limit + adopted[0]) / 2 : limit));
  },
  explain(memory, settings) {
    const { adopted } = memory.reference;
    const hits = Math.max(memory.hits, memory.hitsBefore);
    const { windowSeconds } = settings;
    const usual = adopted ? `, against a usual ${Number((adopted[0] * windowSeconds).toPrecision(2))}` : '';
    return {
      message: `${hits} hits came within ${windowSeconds} s${usual}.`,
      value: hits / windowSeconds,
      baseline: adopted?.[0] ?? null,
      limit: adopted && limitOf(adopted, settings),
      unit: '1/s',
    };
  },
  baseline: { values: referenceValues, save: ({ reference }) => reference.adopted, load: start },
});

/** Only windows in which the sensor was heard from are learned, so a gap does not pass for calm. */
function enterWindow(
  memory: Memory,
  { windowSeconds, learnEvents }: Settings,
  { timeUs, active }: Moment,
): void {
  const window = Math.floor(timeUs / 1e6 / windowSeconds);
  if (window === memory.window) return;
  if (memory.window !== null && !active) {
    const isEnough = ({ mean, count }: Reference): boolean =>
      count >= MIN_WINDOWS && mean * count * windowSeconds >= learnEvents;
    addToReference(memory.reference, memory.hits / windowSeconds, isEnough);
  }
  memory.hitsBefore = window - 1 === memory.window ? memory.hits : 0;
  memory.window = window;
  memory.hits = 0;
}

/**
 * Hits come in clusters, whose size shows in the variance over the mean. Bernstein's bound on such a sum gives
 * the rate that a healthy window reaches as seldom as the budget allows. Its cluster size is doubled, as the
 * history may not have shown the largest.
 */
function limitOf([meanHz, variance]: number[], { windowSeconds, factor, budget }: Settings): number {
  const rarity = Math.log(Math.max(secondsPerFalseAlarm(budget) / windowSeconds, Math.E));
  const spread = Math.max(variance, meanHz / windowSeconds);
  const clusterHz = Math.max(meanHz > 0 ? variance / meanHz : 0, 1 / windowSeconds);
  return Math.max(factor * meanHz, meanHz + Math.sqrt(2 * spread * rarity) + clusterHz * rarity);
}

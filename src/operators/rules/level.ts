import { z } from 'zod';
import { armed, defineCriterion, learning, ruleSettings } from './criterion.ts';
import { addToReference, newReference, referenceValues } from './reference.ts';

/** A level that has always varied must rise by this many of its standard deviations. */
const DEVIATIONS = 4;

const start = (adopted: number[] | null = null) => ({
  levelDb: null as number | null,
  reference: newReference(adopted),
});

/** Continuous emission becomes the detector's noise floor and gives no events, so the floor itself is watched. */
export const level = defineCriterion({
  reads: 'event',
  settings: z.strictObject({
    watch: z.literal('level').describe("A continuous signal's level, against its long-term reference."),
    riseDb: z.number().positive().default(6).describe('The least rise that trips it.'),
    hysteresisDb: z.number().min(0).default(2).describe('How far back it must go.'),
    learnSeconds: z.int().min(2).default(20).describe('The signal that arms the rule.'),
    ...ruleSettings('medium', { onDelaySeconds: 1 }),
  }),
  start: () => start(),
  tick(memory, { noiseFloorDb }, { learnSeconds, riseDb }, { active }) {
    if (noiseFloorDb === null) return;
    memory.levelDb = noiseFloorDb;
    const { reference } = memory;
    if (active || (reference.adopted && noiseFloorDb >= limitOf(reference.adopted, riseDb))) return;
    addToReference(reference, noiseFloorDb, ({ count }) => count >= learnSeconds);
  },
  judge({ levelDb, reference: { adopted, count } }, { riseDb, hysteresisDb, learnSeconds }, { active }) {
    if (!adopted) return levelDb === null ? null : learning(count, learnSeconds);
    return armed(levelDb !== null && levelDb >= limitOf(adopted, riseDb) - (active ? hysteresisDb : 0));
  },
  explain({ levelDb: value, reference: { adopted } }, { riseDb }) {
    const now = `The continuous level is ${value === null ? 'not known' : `${value.toFixed(1)} dB`}`;
    const message = adopted ? `${now}, against a reference of ${adopted[0].toFixed(1)} dB.` : `${now}.`;
    return {
      message,
      value,
      baseline: adopted?.[0] ?? null,
      limit: adopted && limitOf(adopted, riseDb),
      unit: 'dB',
    };
  },
  baseline: { values: referenceValues, save: ({ reference }) => reference.adopted, load: start },
});

function limitOf([meanDb, variance]: number[], riseDb: number): number {
  return meanDb + Math.max(riseDb, DEVIATIONS * Math.sqrt(variance));
}

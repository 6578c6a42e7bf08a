import { z } from 'zod';
import { evidenceOf, upperChances } from '../../models/drift-test.ts';
import {
  kindOf,
  LEARN_TRANSITIONS,
  learn,
  newSensorChain,
  type SensorChain,
  SUSPICIOUS,
  weigh,
} from '../../models/sensor-chain.ts';
import { upperStatesOf } from '../upper-states.ts';
import { secondsPerFalseAlarm } from './budget.ts';
import { armed, defineCriterion, inPercent, ruleSettings, unarmed } from './criterion.ts';

/** Evidence beyond this is dropped, so that a chain that recovers is soon seen to. */
const MAX_EVIDENCE = 2;
/** The recent chance of entering an upper state is taken over about this many transitions. */
const RECENT_TRANSITIONS = 25;
/** A sensor's own chance of that is worth telling from this many transitions on. */
const TELLING_TRANSITIONS = 100;

interface Memory extends SensorChain {
  /** False where the upper states go by a level that cannot be compared with this sensor's. */
  canRise: boolean;
  /** After a reset, or with a baseline that was given, the model's chain has no say. */
  isOwn: boolean;
  /** The chance of entering an upper state in the model's sound material, and of late on this sensor. */
  soundEntry: number | null;
  recentEntry: number | null;
}

const start = (baseline: number[] | null = null): Memory => ({
  ...newSensorChain(baseline),
  canRise: true,
  isOwn: baseline !== null,
  soundEntry: null,
  recentEntry: baseline && upperChances(baseline)[0],
});

export const drift = defineCriterion({
  reads: 'transition',
  settings: z.strictObject({
    watch: z
      .literal('drift')
      .describe('Transitions moving toward the upper states, against the chain of sound material.'),
    learnEvents: z
      .int()
      .min(100)
      .default(LEARN_TRANSITIONS)
      .describe("Transitions with which a sensor refines the model's chain."),
    tolerance: z
      .number()
      .min(0)
      .max(2)
      .default(0)
      .describe('Wander of the baseline, in log-odds, that is not drift.'),
    eventsPerFalseAlarm: z
      .number()
      .min(1000)
      .optional()
      .describe("By default from the budget and the sensor's event rate, and at least 100,000."),
    ...ruleSettings('high'),
  }),
  start: () => start(),
  reset: () => ({ ...start(), isOwn: true }),
  upgrade(saved) {
    const { tally, baseline, bank, madeFor, recentEntry } = saved as Memory;
    return { ...start(), tally, baseline, bank, madeFor, recentEntry };
  },

  observe(memory, transition, settings, { active, models }) {
    const upper = upperStatesOf(transition, transition.counts.length, models);
    memory.canRise = upper !== null;
    if (!upper) return false;
    const kind = kindOf(transition.from, transition.to, upper.from);
    const prior = memory.isOwn ? null : upper.prior;
    memory.soundEntry = prior?.sound[0] ?? null;
    if (kind < 2) {
      const before = memory.recentEntry ?? memory.soundEntry ?? kind;
      memory.recentEntry = before + (kind - before) / RECENT_TRANSITIONS;
    }
    const { learnEvents, tolerance, eventsPerFalseAlarm, budget } = settings;
    const terms = {
      prior,
      isSound: false,
      floor: null,
      learnEvents,
      tolerance,
      eventsPerFalseAlarm,
      secondsPerFalseAlarm: secondsPerFalseAlarm(budget),
    };
    weigh(memory, kind, terms, MAX_EVIDENCE);
    if (!active) learn(memory, kind, transition.timeUs, terms);
    return transition.to >= upper.from;
  },

  judge: ({ canRise, bank }, _settings, { active }) =>
    canRise ? armed(evidenceOf(bank) >= (active ? SUSPICIOUS : 1)) : unarmed('uncalibrated'),

  explain({ baseline, soundEntry, recentEntry: value, bank }) {
    const usual = soundEntryOf(baseline, soundEntry);
    const message =
      `${inPercent(value ?? 0)} of recent events after a lower state went to an upper one` +
      (usual === null ? '.' : `, against ${inPercent(usual)} in sound material.`) +
      ` With how long the upper states last, the evidence of drift is at ${inPercent(evidenceOf(bank))} of its limit.`;
    return { message, value, baseline: usual, limit: null, unit: '' };
  },

  mustHold: ({ bank }, active) => active || evidenceOf(bank) >= SUSPICIOUS,

  baseline: { values: z.array(z.number().min(0)).length(5), save: ({ baseline }) => baseline, load: start },
});

function soundEntryOf(baseline: number[] | null, models: number | null): number | null {
  const isEnough = baseline && (models === null || baseline[0] + baseline[1] >= TELLING_TRANSITIONS);
  return isEnough ? upperChances(baseline)[0] : models;
}

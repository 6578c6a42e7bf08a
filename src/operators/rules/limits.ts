/** Rules whose limits an engineer states outright. None is on by default. */
import { z } from 'zod';
import { isCounted, isSevere } from '../../models/states/ranks.ts';
import { armed, defineCriterion, ruleSettings, unarmed } from './criterion.ts';

const hysteresis = z
  .number()
  .min(0)
  .lt(1)
  .default(0.1)
  .describe('How far back it must go, as a part of the limit.');

export const stateEntry = defineCriterion({
  reads: 'state',
  settings: z.strictObject({
    watch: z.literal('state-entry').describe('Any event in one state.'),
    state: z.union([z.string(), z.int().min(0)]).describe("The state's name or rank."),
    ...ruleSettings('medium'),
  }),
  start: () => ({ name: '', isIn: false }),
  observe(memory, record, settings) {
    if (!isCounted(record)) return false;
    const { state, stateName } = record;
    memory.name = stateName;
    memory.isIn = settings.state === state || settings.state === stateName;
    return memory.isIn;
  },
  judge: ({ isIn }) => armed(isIn),
  explain: ({ name }) => ({
    message: `The last event was in the state "${name}".`,
    value: null,
    baseline: null,
    limit: null,
    unit: '',
  }),
});

export const severeRate = defineCriterion({
  reads: 'state',
  settings: z.strictObject({
    watch: z.literal('severe-rate').describe('The rate of events in severe states.'),
    perMinute: z.number().positive().describe('The rate at which it trips.'),
    windowSeconds: z.number().positive().default(60).describe('The time constant of the rate.'),
    hysteresis,
    ...ruleSettings('medium'),
  }),
  start: () => ({ perMinute: 0, timeUs: 0, hasSevereState: null as boolean | null }),
  observe(memory, record, { windowSeconds }) {
    const { state, severeFrom, timeUs } = record;
    memory.hasSevereState = severeFrom !== null;
    decay(memory, timeUs, windowSeconds);
    const counts = isCounted(record) && isSevere(state, severeFrom);
    if (counts) memory.perMinute += 60 / windowSeconds;
    return counts;
  },
  tick: (memory, { timeUs }, { windowSeconds }) => decay(memory, timeUs, windowSeconds),
  judge({ perMinute, hasSevereState }, settings, { active }) {
    if (hasSevereState === null) return null;
    const limit = settings.perMinute * (active ? 1 - settings.hysteresis : 1);
    return hasSevereState ? armed(perMinute >= limit) : unarmed('no_severe_state');
  },
  explain: ({ perMinute: value }, { perMinute: limit }) => ({
    message: `Severe events come at ${value.toFixed(1)} a minute. The limit is ${limit}.`,
    value,
    baseline: null,
    limit,
    unit: '1/min',
  }),
});

function decay(memory: { perMinute: number; timeUs: number }, timeUs: number, windowSeconds: number): void {
  memory.perMinute *= Math.exp(-Math.max(0, timeUs - memory.timeUs) / 1e6 / windowSeconds);
  memory.timeUs = timeUs;
}

export const damageLimit = defineCriterion({
  reads: 'damage',
  settings: z.strictObject({
    watch: z.literal('damage').describe("The asset's damage index."),
    limit: z.number().positive().describe('It trips at or over this, and stays so until the index is reset.'),
    ...ruleSettings('medium'),
  }),
  start: () => ({ index: 0 }),
  observe(memory, { index }) {
    memory.index = index;
    return false;
  },
  judge: ({ index }, { limit }) => armed(index >= limit),
  explain: ({ index: value }, { limit }) => ({
    message: `The damage index is ${value.toFixed(1)}. The limit is ${limit}.`,
    value,
    baseline: null,
    limit,
    unit: '',
  }),
  // The index outlives models.
  mustHold: () => false,
});

const FIGURES = {
  hitRateHz: { name: 'hit rate', unit: '1/s', isAbsolute: false },
  maxAmplitudeDb: { name: 'largest amplitude in a second', unit: 'dB', isAbsolute: true },
  energyEu: { name: 'energy in a second', unit: 'eu', isAbsolute: true },
  cumulativeHits: { name: 'count of hits', unit: 'hits', isAbsolute: false },
  cumulativeEnergyEu: { name: 'cumulative energy', unit: 'eu', isAbsolute: true },
  bValue: { name: 'b-value', unit: '', isAbsolute: false },
};

export const activityLimit = defineCriterion({
  reads: 'activity',
  settings: z.strictObject({
    watch: z.literal('activity').describe('One figure of the `activity` operator.'),
    figure: z.enum(Object.keys(FIGURES) as (keyof typeof FIGURES)[]).describe('The field of its records.'),
    limit: z.number().describe('It trips at or over this, except that a b-value trips at or under it.'),
    hysteresis,
    ...ruleSettings('medium'),
  }),
  start: () => ({ value: null as number | null, calibrated: true }),
  observe(memory, record, { figure }) {
    memory.value = record[figure];
    memory.calibrated = record.calibrated;
    return false;
  },
  judge({ value, calibrated }, { figure, limit, hysteresis }, { active }) {
    if (!calibrated && FIGURES[figure].isAbsolute) return unarmed('uncalibrated');
    const excess =
      value === null ? Number.NEGATIVE_INFINITY : figure === 'bValue' ? limit - value : value - limit;
    return armed(excess >= (active ? -hysteresis * Math.abs(limit) : 0));
  },
  explain({ value }, { figure, limit }) {
    const { name, unit } = FIGURES[figure];
    const shown = value === null ? 'not known' : `${Number(value.toPrecision(3))} ${unit}`.trim();
    return { message: `The ${name} is ${shown}. The limit is ${limit}.`, value, baseline: null, limit, unit };
  },
});

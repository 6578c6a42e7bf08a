/** Rules on the share of a sensor's latest events that are of some kind. They learn nothing. */
import { z } from 'zod';
import { isCounted, isSevere } from '../../models/states/ranks.ts';
import type { Diagnosis } from '../../records/generated.ts';
import {
  armed,
  type Criterion,
  defineCriterion,
  inPercent,
  type Judgement,
  learning,
  type Moment,
  ruleSettings,
  unarmed,
} from './criterion.ts';

const MIN_EVENTS = 30;
/** Until the window is full, the limit is higher by this many times the extra 1 / √n of the share's error. */
const CAUTION = 2.5;

const shareSettings = (limit: number) => ({
  limit: z.number().gt(0).max(1).default(limit).describe('The share at which it trips.'),
  hysteresis: z
    .number()
    .min(0)
    .lt(1)
    .default(0.25)
    .describe('It clears under the limit less this part of it.'),
  window: z.int().min(1).max(10_000).default(200).describe('Events in the sliding window.'),
});

type ShareSettings = z.infer<z.ZodObject<ReturnType<typeof shareSettings>>>;

interface Window {
  /** 1 for each event of the kind, oldest first. */
  readonly marks: number[];
  marked: number;
  hasSevereState: boolean;
  /** The classifier's task that the rule follows. */
  task: string | null;
}

const start = (): Window => ({ marks: [], marked: 0, hasSevereState: true, task: null });

export const severeShare = defineCriterion({
  reads: 'state',
  settings: z.strictObject({
    watch: z
      .literal('severe-share')
      .describe('The share of events in severe states, whatever it was at first.'),
    ...shareSettings(0.6),
    ...ruleSettings('medium'),
  }),
  start,
  observe(memory, record, settings) {
    const { state, severeFrom } = record;
    memory.hasSevereState = severeFrom !== null;
    return severeFrom !== null && isCounted(record) && slide(memory, isSevere(state, severeFrom), settings);
  },
  judge,
  explain: explainer('are in a severe state'),
});

export const novelShare = defineCriterion({
  reads: 'state',
  settings: z.strictObject({
    watch: z.literal('novel-share').describe("The share of events unlike the model's training data."),
    ...shareSettings(0.5),
    ...ruleSettings('low'),
  }),
  start,
  observe: (memory, { flag }, settings) => flag !== 'noise' && slide(memory, flag === 'novel', settings),
  judge,
  explain: explainer('are unlike the training data'),
});

export const diagnosisShare = defineCriterion({
  reads: 'diagnosis',
  settings: z.strictObject({
    watch: z.literal('diagnosis-share').describe('The share of events that a classifier calls severe.'),
    labels: z
      .array(z.string())
      .min(1)
      .default(['severe'])
      .describe('The classes that are severe, in any case.'),
    task: z.string().optional().describe('By default the first task whose classifier has such a class.'),
    ...shareSettings(0.6),
    ...ruleSettings('medium'),
  }),
  start,
  concerns(diagnosis, memory, { task, labels }) {
    if (task !== undefined) return diagnosis.task === task;
    if (!memory || diagnosis.task === memory.task) return true;
    return !memory.hasSevereState && hasAny(diagnosis, labels);
  },
  observe(memory, diagnosis, settings) {
    memory.task = diagnosis.task;
    memory.hasSevereState = hasAny(diagnosis, settings.labels);
    return memory.hasSevereState && slide(memory, isAmong(diagnosis.label, settings.labels), settings);
  },
  judge,
  explain: explainer('are diagnosed as severe'),
});

function slide(memory: Window, isMarked: boolean, { window }: ShareSettings): boolean {
  memory.marks.push(Number(isMarked));
  memory.marked += Number(isMarked);
  while (memory.marks.length > window) memory.marked -= memory.marks.shift() ?? 0;
  return isMarked;
}

function judge(
  { marks, marked, hasSevereState }: Window,
  settings: ShareSettings,
  { active }: Moment,
): Judgement {
  const { limit, hysteresis, window } = settings;
  if (!hasSevereState) return unarmed('no_severe_state');
  const needed = Math.min(MIN_EVENTS, window);
  if (marks.length < needed) return learning(marks.length, needed);
  const caution = CAUTION * Math.max(0, marks.length ** -0.5 - window ** -0.5);
  return armed(marked / marks.length >= (active ? limit * (1 - hysteresis) : Math.min(1, limit + caution)));
}

function explainer(what: string): Criterion<'state', ShareSettings, Window>['explain'] {
  return ({ marks, marked }, { limit }) => {
    const value = marked / Math.max(marks.length, 1);
    const message = `${inPercent(value)} of the last ${marks.length} events ${what}. The limit is ${inPercent(limit)}.`;
    return { message, value, baseline: null, limit, unit: '' };
  };
}

function hasAny({ probabilities }: Diagnosis, labels: readonly string[]): boolean {
  return Object.keys(probabilities).some((label) => isAmong(label, labels));
}

function isAmong(label: string, labels: readonly string[]): boolean {
  return labels.some((other) => other.toLowerCase() === label.toLowerCase());
}

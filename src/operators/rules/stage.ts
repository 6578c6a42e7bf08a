/** A rule on the stage that `pool` finds. It learns nothing. */
import { z } from 'zod';
import type { PooledStage } from '../../records/generated.ts';
import { armed, defineCriterion, inPercent, ruleSettings, unarmed } from './criterion.ts';

interface Latest {
  /** The classifier's task that the rule follows. */
  task: string | null;
  /** Those of its classes that the rule watches for. */
  labels: string[];
  /** That the stage is any of them. */
  probability: number;
  events: number;
}

export const stage = defineCriterion({
  reads: 'stage',
  settings: z.strictObject({
    watch: z.literal('stage').describe('The stage that `pool` finds from the latest diagnoses.'),
    labels: z
      .array(z.string())
      .min(1)
      .default(['severe'])
      .describe('The stages that trip it, in any case. Their probabilities add up.'),
    task: z.string().optional().describe('By default the first task whose classifier has one of them.'),
    probability: z.number().gt(0).lt(1).default(0.9).describe('The probability at which it trips.'),
    hysteresis: z
      .number()
      .min(0)
      .lt(1)
      .default(0.25)
      .describe('It clears under that probability less this part of it.'),
    ...ruleSettings('medium'),
  }),
  start: (): Latest => ({ task: null, labels: [], probability: 0, events: 0 }),
  concerns(record, latest, { task, labels }) {
    if (task !== undefined) return record.task === task;
    if (!latest || record.task === latest.task) return true;
    return latest.labels.length === 0 && classesAmong(record, labels).length > 0;
  },
  observe(latest, record, settings) {
    latest.task = record.task;
    latest.labels = classesAmong(record, settings.labels);
    latest.probability = latest.labels.reduce((sum, label) => sum + record.probabilities[label], 0);
    latest.events = record.events;
    return latest.labels.includes(record.label);
  },
  judge({ task, labels, probability }, settings, { active }) {
    if (task === null) return null;
    const limit = settings.probability * (active ? 1 - settings.hysteresis : 1);
    return labels.length > 0 ? armed(probability >= limit) : unarmed('no_severe_state');
  },
  explain: ({ probability: value, events }, { labels, probability: limit }) => ({
    message: `The stage is ${labels.join(' or ')} with a probability of ${inPercent(value)}, from ${events === 1 ? 'one event' : `the last ${events} events`}. The limit is ${inPercent(limit)}.`,
    value,
    baseline: null,
    limit,
    unit: '',
  }),
});

function classesAmong({ probabilities }: PooledStage, labels: readonly string[]): string[] {
  const wanted = labels.map((label) => label.toLowerCase());
  return Object.keys(probabilities).filter((label) => wanted.includes(label.toLowerCase()));
}

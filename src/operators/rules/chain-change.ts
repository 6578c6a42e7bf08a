import { z } from 'zod';
import { type Difference, differenceOf, natsExceededOnceIn } from '../../models/chain-difference.ts';
import type { Matrix } from '../../models/markov-chain.ts';
import { LEARN_TRANSITIONS } from '../../models/sensor-chain.ts';
import { firstUpper } from '../../models/states/ranks.ts';
import { armed, defineCriterion, inPercent, learning, ruleSettings } from './criterion.ts';

/** The window slides by a block of transitions at a time. A block that leaves it may join the baseline. */
const BLOCK = 100;
const WINDOW_BLOCKS = 4;
/** The first test compares two blocks, and the window grows from there. */
const ARMING_TRANSITIONS = 2 * BLOCK;

interface Memory {
  /** Transitions since the start. */
  seen: number;
  baseline: Matrix | null;
  /** The same, row after row. */
  saved: number[] | null;
  /** The blocks of the window, oldest first, and the one that is being filled. */
  readonly blocks: Matrix[];
  open: Matrix | null;
  /** Of the latest test: its ratio as a share of the limit, and the step that stood out. */
  evidence: number | null;
  step: Difference['step'] | null;
}

const start = (): Memory => ({
  seen: 0,
  baseline: null,
  saved: null,
  blocks: [],
  open: null,
  evidence: null,
  step: null,
});

export const chainChange = defineCriterion({
  reads: 'transition',
  settings: z.strictObject({
    watch: z
      .literal('chain-change')
      .describe("Any lasting change in a sensor's transitions but a move toward the upper states."),
    eventsPerFalseAlarm: z
      .number()
      .min(1000)
      .default(1e7)
      .describe('The least number of steady transitions to one false alarm.'),
    ...ruleSettings('low'),
  }),
  start,

  observe(memory, { from, to, counts, severeFrom }, { eventsPerFalseAlarm }, { active }) {
    // A baseline that was loaded for another number of states is of no use.
    if (memory.baseline && memory.baseline.length !== counts.length) Object.assign(memory, start());
    memory.open ??= counts.map((row) => row.map(() => 0));
    memory.open[from][to]++;
    if (++memory.seen % BLOCK !== 0) return false;
    const { blocks } = memory;
    blocks.push(memory.open);
    memory.open = null;
    const learned = transitionsIn(memory.baseline);
    if (blocks.length > Math.min(WINDOW_BLOCKS, learned / BLOCK)) {
      const [oldest] = blocks.splice(0, 1);
      if (learned < LEARN_TRANSITIONS && !active && (memory.evidence ?? 0) < 0.5) adopt(memory, oldest);
    }
    if (!memory.baseline || blocks.length === 0) return false;
    const upperFrom = firstUpper(severeFrom, counts.length);
    const { nats, degreesOfFreedom, step } = differenceOf(memory.baseline, blocks.reduce(added), upperFrom);
    memory.evidence = nats / natsExceededOnceIn(eventsPerFalseAlarm / BLOCK, degreesOfFreedom);
    memory.step = step;
    return true;
  },

  judge: ({ evidence, seen }, _settings, { active }) =>
    evidence === null ? learning(seen, ARMING_TRANSITIONS) : armed(evidence >= (active ? 0.5 : 1)),

  explain({ step, blocks }) {
    const message = step
      ? `In the last ${BLOCK * blocks.length} events, state ${step.from} led to state ${step.to} ${inPercent(step.now)} of the time, against ${inPercent(step.before)} at first.`
      : 'Too few transitions have come to compare.';
    return { message, value: step?.now ?? null, baseline: step?.before ?? null, limit: null, unit: '' };
  },

  // A new model is the usual cure for a chain that has changed.
  mustHold: () => false,

  baseline: {
    values: z.array(z.number().min(0)).refine(({ length }) => length >= 4 && Math.sqrt(length) % 1 === 0),
    save: ({ saved }) => saved,
    load(saved) {
      const size = Math.sqrt(saved.length);
      const baseline = Array.from({ length: size }, (_, row) => saved.slice(row * size, (row + 1) * size));
      return { ...start(), baseline, saved, evidence: 0 };
    },
  },
});

function adopt(memory: Memory, block: Matrix): void {
  memory.baseline = memory.baseline ? added(memory.baseline, block) : block;
  memory.saved = memory.baseline.flat();
}

function added(a: Matrix, b: Matrix): Matrix {
  return a.map((row, from) => row.map((count, to) => count + b[from][to]));
}

function transitionsIn(counts: Matrix | null): number {
  return counts?.flat().reduce((sum, count) => sum + count) ?? 0;
}

import { z } from 'zod';
import { addTransition, type Cusum, evidenceOf, newBank, severeChances } from '../../models/drift-test.ts';
import { isSevere } from '../../models/states/ranks.ts';
import { secondsPerFalseAlarm } from './budget.ts';
import { armed, defineWatch, inPercent, learning, ruleSettings, unarmed } from './watch.ts';

const MIN_EVENTS_PER_FALSE_ALARM = 100_000;
/** The rule is armed on this share of its baseline, which is then renewed at each doubling. */
const FIRST_SHARE = 1 / 4;
/** Evidence from which drift may be under way: nothing is adopted as normal then, and a tripped rule stays so. */
const SUSPICIOUS = 0.5;
/** The weight of one transition in the recent chance of entering a severe state. */
const RECENT_WEIGHT = 1 / 50;

const settings = z.strictObject({
  watch: z
    .literal('drift')
    .describe("Transitions moving toward severe states, against the sensor's baseline."),
  learnEvents: z
    .int()
    .min(100)
    .default(2000)
    .describe('Transitions in the baseline. A quarter of them arm the rule.'),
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
});

interface Memory {
  hasSevereState: boolean;
  /** Transitions so far, and the seconds that they took. Null once the baseline is complete. */
  tally: { readonly counts: number[]; seconds: number; lastUs: number | null } | null;
  /** The four counts, then events per second. */
  baseline: number[] | null;
  bank: Cusum[];
  /** What the bank was made for. */
  madeFor: [transitions: number, eventsPerFalseAlarm: number, tolerance: number];
  recentEntry: number;
}

const start = (): Memory => ({
  hasSevereState: true,
  tally: { counts: [0, 0, 0, 0], seconds: 0, lastUs: null },
  baseline: null,
  bank: [],
  madeFor: [0, 0, 0],
  recentEntry: 0,
});

export const drift = defineWatch({
  reads: 'transition',
  settings,
  start,

  observe(memory, { from, to, severeFrom, timeUs }, settings, { active }) {
    memory.hasSevereState = severeFrom !== null;
    if (severeFrom === null) return false;
    const kind = 2 * Number(isSevere(from, severeFrom)) + Number(isSevere(to, severeFrom));
    if (kind < 2) memory.recentEntry += RECENT_WEIGHT * (kind - memory.recentEntry);
    if (memory.baseline) addTransition(bankFor(memory, memory.baseline, settings), kind);
    if (!active) learn(memory, kind, timeUs, settings.learnEvents);
    return isSevere(to, severeFrom);
  },

  judge({ hasSevereState, baseline, tally, bank }, { learnEvents }, { active }) {
    if (!hasSevereState) return unarmed('no_severe_state');
    if (!baseline) return learning(total(tally?.counts), Math.ceil(FIRST_SHARE * learnEvents));
    return armed(evidenceOf(bank) >= (active ? SUSPICIOUS : 1));
  },

  explain({ baseline, recentEntry: value, bank }) {
    const usual = baseline && severeChances(baseline)[0];
    const message =
      `${inPercent(value)} of recent events after a non-severe one were severe` +
      (usual === null
        ? '.'
        : `, against a baseline of ${inPercent(usual)}. With how long severe states last, the evidence of drift is ` +
          `at ${inPercent(evidenceOf(bank))} of its limit.`);
    return { message, value, baseline: usual, limit: null, unit: '' };
  },

  mustHold: ({ bank }, active) => active || evidenceOf(bank) >= SUSPICIOUS,

  baseline: {
    values: z.array(z.number().min(0)).length(5),
    save: ({ baseline }) => baseline,
    load: (baseline) => ({ ...start(), tally: null, baseline, recentEntry: severeChances(baseline)[0] }),
  },
});

function learn(memory: Memory, kind: number, timeUs: number, learnEvents: number): void {
  const { tally, baseline } = memory;
  if (!tally) return;
  tally.counts[kind]++;
  // Time between runs, or in a long silence, would make the sensor seem slower than it is when it is busy.
  tally.seconds += Math.min(Math.max(0, (timeUs - (tally.lastUs ?? timeUs)) / 1e6), 3600);
  tally.lastUs = timeUs;
  const seen = total(tally.counts);
  const due = Math.min(learnEvents, baseline ? 2 * total(baseline) : FIRST_SHARE * learnEvents);
  if (seen < due) return;
  if (evidenceOf(memory.bank) >= SUSPICIOUS) {
    // These events may hold the start of the drift, so the baseline stays as it is for good.
    memory.tally = null;
    return;
  }
  memory.baseline = [...tally.counts, seen / Math.max(tally.seconds, 1)];
  if (seen >= learnEvents) memory.tally = null;
}

/** The bank follows a new baseline or new settings, and keeps its evidence. */
function bankFor(memory: Memory, baseline: number[], given: z.infer<typeof settings>): Cusum[] {
  const budgeted = Math.max(MIN_EVENTS_PER_FALSE_ALARM, baseline[4] * secondsPerFalseAlarm(given.budget));
  const events = given.eventsPerFalseAlarm ?? budgeted;
  const madeFor: Memory['madeFor'] = [total(baseline), events, given.tolerance];
  if (memory.bank.length === 0 || madeFor.some((value, i) => value !== memory.madeFor[i])) {
    const bank = newBank(baseline, events, given.tolerance);
    memory.bank = bank.map(({ steps }, i) => ({ steps, evidence: memory.bank[i]?.evidence ?? 0 }));
    memory.madeFor = madeFor;
  }
  return memory.bank;
}

function total(counts: readonly number[] = [0, 0, 0, 0]): number {
  return counts[0] + counts[1] + counts[2] + counts[3];
}

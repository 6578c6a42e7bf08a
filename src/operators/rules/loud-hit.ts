import { z } from 'zod';
import { SECONDS_PER_MONTH, secondsPerFalseAlarm } from './budget.ts';
import { armed, defineCriterion, learning, ruleSettings } from './criterion.ts';
import { LEVELS } from './hit-level.ts';
import {
  FIRST_HITS,
  type Law,
  type Learner,
  lawFrom,
  lawValues,
  learnHit,
  newLearner,
  rareLevelDb,
} from './loudness-law.ts';
import { lap, newStopwatch, type Stopwatch } from './stopwatch.ts';

/** A loud hit counts as a breach for this long. */
const LASTS_US = 1_000_000;
/** A sensor that has been heard for less than this may be on a coupon that is pulled until it breaks. */
const SHORT_TEST_SECONDS = 120;
/** Hits have grown when the odds that one is in the law's tail are this many times what they were. */
const GROWN_ODDS = 8;
/** The log-likelihood ratio that shows it, which chance reaches once in millions of hits. */
const GROWN_EVIDENCE = 15;

const settings = z.strictObject({
  watch: z.literal('loud-hit').describe("A hit far over the sensor's usual ones, or one that saturates it."),
  measure: z.enum(['amplitude', 'energy']).default('amplitude').describe('What is compared, in decibels.'),
  overTypicalDb: z
    .number()
    .positive()
    .default(40)
    .describe("How far over the sensor's median hit it must be."),
  overLoudestDb: z
    .number()
    .default(6)
    .describe('And at least how far over the loudest of its baseline, counted up to `overTypicalDb`.'),
  saturated: z.boolean().default(true).describe('Whether a saturated hit trips it in any case.'),
  ...ruleSettings('high', { worseDb: 6 }),
});

type Settings = z.infer<typeof settings>;

interface Memory {
  readonly stopwatch: Stopwatch;
  readonly learner: Learner;
  /** A CUSUM of the evidence that hits have grown past the law. */
  evidence: number;
  /** The latest hit or, during a breach, the latest loud one. */
  hit: { levelDb: number; saturated: boolean; loudUs: number | null } | null;
}

const start = (values: number[] | null = null): Memory => ({
  stopwatch: newStopwatch(),
  learner: newLearner(values && lawFrom(values)),
  evidence: 0,
  hit: null,
});

/** It compares hits with each other, so it needs no calibration and no model, and minds no flag. */
export const loudHit = defineCriterion({
  reads: 'event',
  settings,
  start: () => start(),
  upgrade(saved) {
    const { baseline, sample, hit } = saved as Pick<Memory, 'hit'> & Record<string, number[] | null>;
    const memory = { ...start(baseline), hit };
    if (baseline) memory.learner.sample = sample;
    else for (const levelDb of sample ?? []) learnHit(memory.learner, levelDb, 0);
    return memory;
  },
  observe(memory, event, settings, { active }) {
    const { saturated, timeUs } = event;
    const { law } = memory.learner;
    const levelDb = LEVELS[settings.measure].of(event);
    const seconds = lap(memory.stopwatch, event) ?? 0;
    if (law) memory.evidence = weighed(memory.evidence, levelDb, law);
    const limitDb = limitOf(memory, settings);
    const isLoud = (saturated && settings.saturated) || (limitDb !== null && levelDb >= limitDb);
    if (isLoud || !isBreached(memory, timeUs))
      memory.hit = { levelDb, saturated, loudUs: isLoud ? timeUs : null };
    if (!isLoud && !active && memory.evidence < GROWN_EVIDENCE / 2)
      learnHit(memory.learner, levelDb, seconds);
    return isLoud;
  },
  judge(memory, _settings, { timeUs, active }) {
    const breached = isBreached(memory, timeUs);
    const { law, hits } = memory.learner;
    return law || breached || active ? armed(breached) : learning(hits, FIRST_HITS);
  },
  explain(memory, settings) {
    const { hit } = memory;
    const { law } = memory.learner;
    const { unit } = LEVELS[settings.measure];
    const what = hit
      ? `A hit of ${hit.levelDb.toFixed(1)} ${unit}${hit.saturated ? ' saturated the input' : ' came'}.`
      : 'No hit has come.';
    const usual = law
      ? ` The typical one is ${law[0].toFixed(1)}, and the loudest was ${law[1].toFixed(1)}.`
      : '';
    const grown = memory.evidence >= GROWN_EVIDENCE ? ' Loud hits have become more frequent.' : '';
    return {
      message: what + usual + grown,
      value: hit?.levelDb ?? null,
      baseline: law?.[0] ?? null,
      limit: limitOf(memory, settings),
      unit,
    };
  },
  baseline: { values: lawValues, save: ({ learner }) => learner.law, load: start },
});

/** Page's test. The evidence is capped, so that hits that are back to normal are soon seen to be. */
function weighed(evidence: number, levelDb: number, [, , , tailFromDb, tailHits, hits]: Law): number {
  // The tail's true share may be three standard errors more than the law has seen.
  const share = Math.min((tailHits + 3 * Math.sqrt(tailHits)) / hits, 1);
  const ratio = (levelDb > tailFromDb ? GROWN_ODDS : 1) / (1 + (GROWN_ODDS - 1) * share);
  return Math.min(Math.max(0, evidence + Math.log(ratio)), 2 * GROWN_EVIDENCE);
}

/**
 * A sound sensor has a very loud hit now and then, so the limit lies as far along its law as the budget asks.
 * Once hits have grown, the law no longer excuses one. In a short test, only a large site's budget does.
 */
function limitOf({ learner: { law, seconds }, evidence }: Memory, settings: Settings): number | null {
  if (!law) return null;
  const [typicalDb, loudestDb, tailDb, , , , lawSeconds] = law;
  const overTypicalDb = typicalDb + settings.overTypicalDb;
  const leastDb = Math.max(overTypicalDb, Math.min(loudestDb, overTypicalDb) + settings.overLoudestDb);
  if (evidence >= GROWN_EVIDENCE) return leastDb;
  if (Math.max(seconds, lawSeconds) >= SHORT_TEST_SECONDS)
    return Math.max(leastDb, rareLevelDb(law, settings.budget));
  // Three times what the law asks for a budget of under one a month, as so short a history shows it only roughly.
  const months = secondsPerFalseAlarm(settings.budget) / SECONDS_PER_MONTH;
  return leastDb + 3 * tailDb * Math.log(Math.max(months, 1));
}

function isBreached({ hit }: Memory, timeUs: number): boolean {
  return hit?.loudUs != null && Math.abs(timeUs - hit.loudUs) <= LASTS_US;
}

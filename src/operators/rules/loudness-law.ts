/** How loud a sound sensor's hits get: their median, and the power law (Gutenberg and Richter's) of the loudest. */
import { z } from 'zod';
import { type Budget, SECONDS_PER_DAY, tailMultiple } from './budget.ts';

export const FIRST_HITS = 5;
/** The median is taken from so many hits, at intervals, so that no one burst decides it. */
const MEDIAN_HITS = 80;
const INTERVAL_SECONDS = 0.1;
/** The law is fitted to so many of the loudest hits, or to the louder half while there are fewer. */
const TAIL_HITS = 128;
/** Until a sensor has shown its own, it is taken to have a b-value of 1.5. */
const PRIOR = { hits: 3, meanDb: 20 / Math.LN10 / 1.5 };
/** b-values lie from about 1 to 2, which bounds the error of a law as well as this many hits would. */
const B_VALUE_HITS = 8;
/** A law from a day and this many hits is final. */
const FINAL_HITS = 500;
/** A longer silence may be a stop of the plant, and counts as this long. */
const MAX_SILENCE_SECONDS = 3600;

/** Of `hits` in `seconds`, `tailHits` were over `tailFromDb`, by `tailDb` on average. */
export type Law = [
  typicalDb: number,
  loudestDb: number,
  tailDb: number,
  tailFromDb: number,
  tailHits: number,
  hits: number,
  seconds: number,
];

const [db, atLeastOne] = [z.number(), z.number().min(1)];
export const lawValues = z.union([
  z.tuple([db, db, db.min(0), db, atLeastOne, atLeastOne, z.number().min(0)]),
  z.tuple([db, db, db]),
]);

export function lawFrom(values: number[]): Law {
  if (values.length > 3) return values as Law;
  // Crackle 0.1.0 saved three values. Its tail began at the median, and was often still a guess, which the loudest bounds.
  const [typicalDb, loudestDb, guessDb] = values;
  const [hits, tailHits] = [50, 25];
  const tailDb = Math.min(guessDb, Math.max(0, loudestDb - typicalDb) / Math.log(tailHits));
  return [typicalDb, loudestDb, tailDb, typicalDb, tailHits, hits, 0];
}

/**
 * The level that a sound sensor reaches as seldom as the budget allows. Hits are taken to come twice as fast as
 * they did, as the law may have been learned at a calm time.
 */
export function rareLevelDb([, , tailDb, tailFromDb, tailHits, , seconds]: Law, budget: Budget): number {
  return tailFromDb + tailDb * tailMultiple(budget, tailHits, seconds / 2, B_VALUE_HITS);
}

export interface Learner {
  law: Law | null;
  hits: number;
  seconds: number;
  /** The levels that the median is taken from. Null once it is fixed. */
  sample: number[] | null;
  sampledSeconds: number;
  /** The highest levels, in falling order, until the law is final. */
  loudest: number[];
}

export function newLearner(law: Law | null = null): Learner {
  return { law, hits: 0, seconds: 0, sample: law ? null : [], sampledSeconds: 0, loudest: [] };
}

/** The law is renewed only each time the hits have doubled, so that a rise is held against the time before it. */
export function learnHit(learner: Learner, levelDb: number, sinceSeconds: number): void {
  const { law, sample, loudest } = learner;
  if (law && isFinal(law)) return;
  learner.seconds += Math.min(sinceSeconds, MAX_SILENCE_SECONDS);
  const isDue = !law || learner.seconds - learner.sampledSeconds >= INTERVAL_SECONDS;
  if (sample && sample.length < MEDIAN_HITS && isDue) {
    sample.push(levelDb);
    learner.sampledSeconds = learner.seconds;
  }
  if (loudest.length <= TAIL_HITS || levelDb > loudest[TAIL_HITS])
    learner.loudest = [...loudest, levelDb].sort((a, b) => b - a).slice(0, TAIL_HITS + 1);
  const [, , , , , lawHits = 0] = law ?? [];
  if (++learner.hits < Math.max(FIRST_HITS, 2 * lawHits)) return;
  const typicalDb = sample?.toSorted((a, b) => a - b)[sample.length >> 1] ?? law?.[0] ?? levelDb;
  if (sample?.length === MEDIAN_HITS) learner.sample = null;
  learner.law = fitted(learner, typicalDb);
  if (isFinal(learner.law)) learner.loudest = [];
}

function isFinal([, , , , , hits, seconds]: Law): boolean {
  return hits >= FINAL_HITS && seconds >= SECONDS_PER_DAY;
}

/**
 * Hill's estimate: the mean excess of the loudest hits over the next one. The very loudest counts only as the second,
 * so that one knock or pencil-lead break does not deafen the sensor.
 */
function fitted({ loudest, hits, seconds }: Learner, typicalDb: number): Law {
  const tailHits = Math.min(TAIL_HITS, hits >> 1);
  const fromDb = loudest[tailHits];
  const excessDb = loudest
    .slice(0, tailHits)
    .reduce((sum, level) => sum + Math.min(level, loudest[1]) - fromDb, 0);
  const tailDb = (excessDb + PRIOR.hits * PRIOR.meanDb) / (tailHits - 1 + PRIOR.hits);
  return [typicalDb, loudest[0], tailDb, fromDb, tailHits, hits, seconds];
}

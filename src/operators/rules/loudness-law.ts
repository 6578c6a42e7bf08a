/** How loud a sound sensor's hits get: their median, and the power law (Gutenberg and Richter's) of the loudest. */
import { z } from 'zod';
import { SECONDS_PER_DAY } from './budget.ts';

export const FIRST_HITS = 5;
/** The median is taken from so many hits, at intervals, so that no one burst decides it. */
const MEDIAN_HITS = 50;
const INTERVAL_SECONDS = 0.1;
/** The law is fitted to so many of the loudest hits, or to the louder half while there are fewer. */
const TAIL_HITS = 32;
/** Until a sensor has shown its own, it is taken to have a b-value of 1.5. */
const PRIOR = { hits: 3, meanDb: 20 / Math.LN10 / 1.5 };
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

/** Crackle 0.1.0 saved three values, and its tail was all hits over the median. */
export function lawFrom(values: number[]): Law {
  return (values.length > 3 ? values : [...values, values[0], MEDIAN_HITS / 2, MEDIAN_HITS, 0]) as Law;
}

export interface Learner {
  law: Law | null;
  hits: number;
  seconds: number;
  /** The levels that the median is taken from. Null once it is fixed. */
  sample: number[] | null;
  sampledSeconds: number;
  /** The highest levels, in falling order. */
  loudest: number[];
}

export function newLearner(law: Law | null = null): Learner {
  return { law, hits: 0, seconds: 0, sample: law ? null : [], sampledSeconds: 0, loudest: [] };
}

/**
 * The law is renewed only each time the hits have doubled, so that a rise is held against the time before it.
 * One of the first hits that is `knockDb` over their median is left out, as a knock or a pencil-lead break.
 */
export function learnHit(learner: Learner, levelDb: number, sinceSeconds: number, knockDb: number): void {
  const { law, sample, loudest } = learner;
  const [, , , , , lawHits = 0, lawSeconds = 0] = law ?? [];
  if (lawHits >= FINAL_HITS && lawSeconds >= SECONDS_PER_DAY) return;
  learner.seconds += Math.min(sinceSeconds, MAX_SILENCE_SECONDS);
  const isDue = !law || learner.seconds - learner.sampledSeconds >= INTERVAL_SECONDS;
  if (sample && sample.length < MEDIAN_HITS && isDue) {
    sample.push(levelDb);
    learner.sampledSeconds = learner.seconds;
  }
  if (loudest.length <= TAIL_HITS || levelDb > loudest[TAIL_HITS])
    learner.loudest = [...loudest, levelDb].sort((a, b) => b - a).slice(0, TAIL_HITS + 1);
  if (++learner.hits < Math.max(FIRST_HITS, 2 * lawHits)) return;
  const typicalDb = sample?.toSorted((a, b) => a - b)[sample.length >> 1] ?? law?.[0] ?? levelDb;
  if (sample?.length === MEDIAN_HITS) learner.sample = null;
  if (!law) learner.loudest = learner.loudest.filter((level) => level < typicalDb + knockDb);
  learner.law = fitted(learner, typicalDb);
}

/** Hill's estimate: the mean excess of the loudest hits over the next one. */
function fitted({ loudest, hits, seconds }: Learner, typicalDb: number): Law {
  const tailHits = Math.min(loudest.length - 1, hits >> 1);
  const fromDb = loudest[tailHits];
  const excessDb = loudest.slice(0, tailHits).reduce((sum, level) => sum + level - fromDb, 0);
  const tailDb = (excessDb + PRIOR.hits * PRIOR.meanDb) / (tailHits + PRIOR.hits);
  return [typicalDb, loudest[0], tailDb, fromDb, tailHits, hits, seconds];
}

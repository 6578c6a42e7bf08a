import { z } from 'zod';
import { indexOfLargest } from './inference.ts';

const classScore = z.object({
  label: z.string(),
  events: z.int(),
  /** The paper's equation 1; null if the class was never predicted. */
  precision: z.number().nullable(),
  /** The paper's equation 2; null if no event has this label. */
  recall: z.number().nullable(),
});

export const classifierScores = z.object({
  events: z.int(),
  accuracy: z.number(),
  /** The mean recall, which a large class cannot inflate. */
  balancedAccuracy: z.number(),
  crossEntropy: z.number(),
  /** The expected calibration error: how far, on average, the stated probability is from the share that is right. */
  calibrationError: z.number(),
  classes: z.array(classScore),
  /** Counts, with a row per true class and a column per predicted class, both in the order of `classes`. */
  confusion: z.array(z.array(z.int())),
});

export type ClassifierScores = z.infer<typeof classifierScores>;

const PROBABILITY_BINS = 10;

/** Counts predictions against the truth. */
export class Confusion {
  readonly #labels: readonly string[];
  readonly #counts: number[][];
  /** By the probability stated: its sum, less the predictions that were right. */
  readonly #overconfidence = new Array<number>(PROBABILITY_BINS).fill(0);
  #loss = 0;

  constructor(labels: readonly string[]) {
    this.#labels = labels;
    this.#counts = labels.map(() => labels.map(() => 0));
  }

  add(truth: number, probabilities: readonly number[]): void {
    const predicted = indexOfLargest(probabilities);
    const stated = probabilities[predicted];
    this.#overconfidence[Math.ceil(stated * PROBABILITY_BINS) - 1] += stated - Number(predicted === truth);
    this.#loss -= Math.log(Math.max(probabilities[truth], Number.MIN_VALUE));
    this.#counts[truth][predicted]++;
  }

  scores(): ClassifierScores {
    const confusion = this.#counts.map((row) => [...row]);
    const classes = this.#labels.map((label, i) => {
      const events = total(confusion[i]);
      const predicted = total(confusion.map((row) => row[i]));
      const share = (count: number): number | null => (count > 0 ? confusion[i][i] / count : null);
      return { label, events, precision: share(predicted), recall: share(events) };
    });
    const events = total(confusion.flat());
    const recalls = classes.flatMap(({ recall }) => recall ?? []);
    return {
      events,
      accuracy: total(confusion.map((row, i) => row[i])) / events,
      balancedAccuracy: total(recalls) / recalls.length,
      crossEntropy: this.#loss / events,
      calibrationError: total(this.#overconfidence.map(Math.abs)) / events,
      classes,
      confusion,
    };
  }
}

function total(values: readonly number[]): number {
  return values.reduce((sum, value) => sum + value, 0);
}

import { z } from 'zod';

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
  classes: z.array(classScore),
  /** Counts, with a row per true class and a column per predicted class, both in the order of `classes`. */
  confusion: z.array(z.array(z.int())),
});

export type ClassifierScores = z.infer<typeof classifierScores>;

/** Counts predictions against the truth. */
export class Confusion {
  readonly #labels: readonly string[];
  readonly #counts: number[][];

  constructor(labels: readonly string[]) {
    this.#labels = labels;
    this.#counts = labels.map(() => labels.map(() => 0));
  }

  add(truth: number, predicted: number): void {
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
    const accuracy = total(confusion.map((row, i) => row[i])) / events;
    return { events, accuracy, balancedAccuracy: total(recalls) / recalls.length, classes, confusion };
  }
}

function total(values: readonly number[]): number {
  return values.reduce((sum, value) => sum + value, 0);
}

import { Session } from '../network/session.ts';
import { fitTemperature } from './calibration.ts';
import type { Row } from './fit.ts';
import { infer, inputsOf, softmax } from './inference.ts';
import { type ClassifierScores, Confusion } from './scores.ts';

export interface Validation {
  readonly scores: ClassifierScores;
  readonly temperature: number;
}

/** Scores a network on rows that it has not seen. Without a temperature, it fits one to them. */
export async function validate(
  network: Uint8Array,
  rows: readonly Row[],
  classes: readonly string[],
  known?: number,
): Promise<Validation> {
  const session = await Session.open(network);
  const logits = await infer(session, inputsOf(rows));
  await session.release();
  const truths = rows.map(({ truth }) => truth);
  const temperature = known ?? fitTemperature(logits, truths);
  const confusion = new Confusion(classes);
  for (const [i, truth] of truths.entries()) confusion.add(truth, softmax(logits[i], temperature));
  return { scores: confusion.scores(), temperature };
}

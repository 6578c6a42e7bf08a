import { CrackleError } from '../../errors.ts';
import { type Classifier, EVENTS_PER_REQUEST } from './classifier.ts';
import type { Labelled } from './examples.ts';
import { type ClassifierScores, Confusion } from './scores.ts';

export type ClassifierEvaluation = ClassifierScores & {
  /** Events that were left out because they have no label. */
  readonly unlabelled: number;
};

/** Scores a classifier against the labels of these events, in constant memory. */
export async function evaluateClassifier(
  classifier: Classifier,
  events: AsyncIterable<Labelled> | Iterable<Labelled>,
): Promise<ClassifierEvaluation> {
  const confusion = new Confusion(classifier.classes);
  const batch: { event: Labelled; truth: number }[] = [];
  const flush = async (): Promise<void> => {
    const rows = await classifier.probabilities(batch.map(({ event }) => event));
    for (const [i, { truth }] of batch.splice(0).entries()) confusion.add(truth, rows[i]);
  };

  let unlabelled = 0;
  for await (const event of events) {
    const misfit = classifier.misfit(event);
    if (misfit) throw misfit;
    if (event.label === null) unlabelled++;
    else batch.push({ event, truth: classOf(event.label, event.asset, classifier) });
    if (batch.length === EVENTS_PER_REQUEST) await flush();
  }
  await flush();

  const scores = confusion.scores();
  if (scores.events > 0) return { ...scores, unlabelled };
  throw new CrackleError(
    'input',
    `None of the input's ${unlabelled} events has a label to score against. Give labelled input, or use "crackle run" to classify it.`,
  );
}

function classOf(label: string, asset: string, { classes, task, id }: Classifier): number {
  if (classes.includes(label)) return classes.indexOf(label);
  throw new CrackleError(
    'model',
    `${asset} has an event labelled "${label}", but the ${task} model ${id} knows only ${classes.join(', ')}. Give input with those labels, or train a model on this one.`,
  );
}

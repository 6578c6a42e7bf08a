/** What `train classifier` and `evaluate` print about a classifier. */
import type { ClassifierEvaluation } from '../models/classifier/evaluate.ts';
import type { ClassifierScores } from '../models/classifier/scores.ts';
import type { TrainedClassifier } from '../models/classifier/train.ts';
import { percent, table } from './table.ts';

const NAMED_RECORDINGS = 3;

export function trainedClassifierText({ folder, validation }: TrainedClassifier): string {
  const { task, trainedOn } = folder.manifest;
  const { recordings } = validation;
  const names =
    recordings.length > NAMED_RECORDINGS ? `${recordings.length} recordings` : recordings.join(', ');
  return [
    `Classifier ${folder.id} for ${task}, trained on ${trainedOn.events} events`,
    scoresText(validation, `held-out events (${names || 'the last of each class'})`),
  ].join('\n\n');
}

export function classifierEvaluationText(result: ClassifierEvaluation): string {
  const leftOut = result.unlabelled > 0 ? ` (${result.unlabelled} more have no label)` : '';
  return scoresText(result, `events${leftOut}`);
}

function scoresText(
  { accuracy, balancedAccuracy, events, classes, confusion }: ClassifierScores,
  what: string,
): string {
  const share = (value: number | null): string => (value === null ? '-' : percent(value, 1));
  return [
    `Accuracy ${share(accuracy)}, balanced ${share(balancedAccuracy)}, on ${events} ${what}`,
    table(
      ['True class', ...classes.map(({ label }) => `as ${label}`), 'Precision', 'Recall'],
      classes.map(({ label, precision, recall }, i) => [
        label,
        ...confusion[i],
        share(precision),
        share(recall),
      ]),
    ),
  ].join('\n\n');
}

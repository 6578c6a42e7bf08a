/** What `train classifier` and `evaluate` print about a classifier. */
import { type ClassifierManifest, classifierManifest } from '../models/classifier/classifier.ts';
import type { ClassifierEvaluation } from '../models/classifier/evaluate.ts';
import type { ClassifierScores } from '../models/classifier/scores.ts';
import { type ModelFolder, manifestAs } from '../models/folder.ts';
import { percent, table } from './table.ts';

type Scores = ClassifierManifest['scores'];

const NAMED_RECORDINGS = 3;
const SHOWN_TRIALS = 10;

export function classifierModelText(folder: ModelFolder): string {
  const { task, preprocessing, scores } = manifestAs(folder, classifierManifest);
  const { samples, sampleRateHz, segmentation } = preprocessing;
  const things = segmentation ? 'segments' : 'events';
  const heldOutText = (title: string, heldOut: Scores['validation']): string => {
    const { recordings } = heldOut;
    const names =
      recordings.length > NAMED_RECORDINGS ? `${recordings.length} recordings` : recordings.join(', ');
    return scoresText(
      `${title} on ${heldOut.events} held-out ${things} (${names || 'the last of each class'})`,
      heldOut,
    );
  };
  return [
    `Classifier ${folder.id} for ${task}: ${folder.manifest.trainedOn.events} ${things}, ${samples} samples at ${sampleRateHz / 1000} kS/s`,
    ...(scores.search.length > 1 ? [searchText(scores)] : []),
    heldOutText('Validation', scores.validation),
    ...(scores.test ? [heldOutText('Test', scores.test)] : []),
  ].join('\n\n');
}

export function classifierEvaluationText(result: ClassifierEvaluation): string {
  const leftOut = result.unlabelled > 0 ? ` (${result.unlabelled} more have no label)` : '';
  return scoresText(`On ${result.events} waveforms${leftOut}`, result);
}

function searchText({ search, test }: Scores): string {
  const best = search.toSorted((a, b) => a.crossEntropy - b.crossEntropy).slice(0, SHOWN_TRIALS);
  const trials = table(
    ['Learning rate', 'Batch', 'Layers', 'Cross-entropy', 'Accuracy', ''],
    best.map(({ learningRate, batchSize, layersPerBlock, crossEntropy, accuracy }, rank) => [
      `${learningRate}`,
      batchSize,
      layersPerBlock,
      crossEntropy.toFixed(4),
      percent(accuracy, 1),
      rank === 0 ? `chosen of ${search.length}` : '',
    ]),
  );
  return test
    ? trials
    : `${trials}\n\nThe search chose by the validation score, which flatters it. --split 7:2:1 adds a test set.`;
}

function scoresText(title: string, scores: ClassifierScores): string {
  const { accuracy, balancedAccuracy, calibrationError, classes, confusion } = scores;
  const share = (value: number | null): string => (value === null ? '-' : percent(value, 1));
  return [
    `${title}: accuracy ${share(accuracy)}, balanced ${share(balancedAccuracy)}, calibration error ${share(calibrationError)}`,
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

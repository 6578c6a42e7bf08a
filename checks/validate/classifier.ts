/**
 * AE-DenseNet with the default settings on real recordings, with whole files left out, beside MiniRocket and ridge
 * regression on the same folds. SETS (distance,coupling,cfrp) and SEEDS (1,2,3) in the environment choose a part,
 * and FOLDS (3) sets the number of folds.
 */

import { percent } from '../../src/cli/table.ts';
import { readEvents } from '../../src/feeds/read-events.ts';
import { Classifier } from '../../src/models/classifier/classifier.ts';
import { type ClassifierScores, Confusion } from '../../src/models/classifier/scores.ts';
import { trainClassifierModel } from '../../src/models/classifier/train.ts';
import type { AeEvent } from '../../src/records/generated.ts';
import { collect } from '../../test/support/drive.ts';
import { check, dataFiles, figure, section } from '../lib/checks.ts';
import { runPython } from '../lib/python.ts';

interface Recording {
  path: string;
  events: AeEvent[];
}

interface Fold {
  train: Recording[];
  test: Recording[];
}

const SETS = (process.env.SETS ?? 'distance,coupling,cfrp').split(',');
const SEEDS = (process.env.SEEDS ?? '1,2,3').split(',').map(Number);
const FOLDS = Number(process.env.FOLDS ?? 3);

if (SETS.includes('distance')) {
  section('Depth of a pencil-lead break, at sensor distances left out');
  const folds = foldsOf(await plate('distance'));
  const accuracy = await meanAccuracy(folds);
  const [rocket, ridge] = ['minirocket', 'log-spectrum'].map((method) => peerScores(method, folds).accuracy);
  check(
    "at most half of MiniRocket's error",
    1 - accuracy <= (1 - rocket) / 2,
    `${percent(1 - accuracy, 1)} to ${percent(1 - rocket, 1)}`,
  );
  check(
    'better than ridge on the log spectrum',
    accuracy > ridge,
    `${percent(accuracy, 1)} to ${percent(ridge, 1)}`,
  );
}

if (SETS.includes('coupling')) {
  section('Depth of a pencil-lead break, with sensor couplings left out');
  const folds = foldsOf(await plate('coupling'));
  const accuracy = await meanAccuracy(folds);
  check('99.5% or more', accuracy >= 0.995, percent(accuracy, 2));
  for (const method of ['minirocket', 'log-spectrum'])
    figure(method, percent(peerScores(method, folds).accuracy, 2));
}

if (SETS.includes('cfrp')) {
  section('High against low load in CFRP, with specimens left out');
  const folds = foldsOf((await recordingsOf(dataFiles('cfrp', '.npz'))).map(labelledByLoad));
  const { balancedAccuracy, calibrationError, events } = await denseNetScores(folds, SEEDS[0]);
  figure(
    'AE-DenseNet',
    `${percent(balancedAccuracy, 1)} balanced accuracy on ${events} hits, calibration error ${percent(calibrationError, 1)}`,
  );
  figure('ridge on the log spectrum', percent(peerScores('log-spectrum', folds).balancedAccuracy, 1));
}

function plate(series: string): Promise<Recording[]> {
  return recordingsOf(dataFiles('plate-depth', '.npz').filter((path) => path.match(`${series}\\d+\\.npz$`)));
}

function recordingsOf(paths: string[]): Promise<Recording[]> {
  return Promise.all(paths.map(async (path) => ({ path, events: await collect(readEvents([path])) })));
}

/** The third of a specimen's hits at its highest loads against the third at its lowest. */
function labelledByLoad({ path, events }: Recording): Recording {
  const loads = Float64Array.from(events, ({ load }) => Number(load)).sort();
  const [low, high] = [1, 2].map((thirds) => loads[Math.floor((thirds * loads.length) / 3)]);
  const labelAt = (load: number): string | null => (load < low ? 'low' : load >= high ? 'high' : null);
  return { path, events: events.map((event) => ({ ...event, label: labelAt(Number(event.load)) })) };
}

/** Deals the files out in order of name. */
function foldsOf(recordings: Recording[]): Fold[] {
  return Array.from({ length: Math.min(FOLDS, recordings.length) }, (_, fold) => ({
    train: recordings.filter((_, i) => i % FOLDS !== fold),
    test: recordings.filter((_, i) => i % FOLDS === fold),
  }));
}

function eventsOf(recordings: Recording[]): AeEvent[] {
  return recordings.flatMap(({ events }) => events);
}

async function meanAccuracy(folds: Fold[]): Promise<number> {
  let sum = 0;
  for (const seed of SEEDS) {
    const { accuracy, calibrationError, events } = await denseNetScores(folds, seed);
    figure(
      `seed ${seed}`,
      `${percent(accuracy, 2)} of ${events} hits, calibration error ${percent(calibrationError, 1)}`,
    );
    sum += accuracy;
  }
  return sum / SEEDS.length;
}

async function denseNetScores(folds: Fold[], seed: number): Promise<ClassifierScores> {
  const rows = folds.map(async ({ train, test }) => {
    const model = await Classifier.open(await trainClassifierModel(eventsOf(train), { seed }));
    return model.probabilities(eventsOf(test));
  });
  return pooled(folds, (await Promise.all(rows)).flat());
}

function peerScores(method: string, folds: Fold[]): ClassifierScores {
  const pathsOf = (recordings: Recording[]): string[] => recordings.map(({ path }) => path);
  const input = JSON.stringify(
    folds.map(({ train, test }) => ({
      train: pathsOf(train),
      labels: eventsOf(train).map(({ label }) => label),
      test: pathsOf(test),
    })),
  );
  const predictions: string[][] = JSON.parse(runPython('classifiers.py', [method], input));
  return pooled(
    folds,
    predictions.flat().map((label) => classesOf(folds).map((other) => Number(other === label))),
  );
}

/** In the order that a classifier has them. */
function classesOf([{ train }]: Fold[]): string[] {
  return [...new Set(eventsOf(train).flatMap(({ label }) => label ?? []))].sort();
}

/** Scores a row of probabilities for each test event of each fold. */
function pooled(folds: Fold[], rows: number[][]): ClassifierScores {
  const classes = classesOf(folds);
  const confusion = new Confusion(classes);
  for (const [i, { label }] of folds.flatMap(({ test }) => eventsOf(test)).entries()) {
    if (label !== null) confusion.add(classes.indexOf(label), rows[i]);
  }
  return confusion.scores();
}

/**
 * The pooled stage on CFRP coupons that the classifier has not seen, beside logistic regression on hit features.
 * Every hit of a coupon goes through `densenet` and `pool` in order, and each labelled one is scored, from the first.
 * SEED (1) in the environment seeds the training.
 */

import { percent } from '../../src/cli/table.ts';
import { Classifier } from '../../src/models/classifier/classifier.ts';
import { Confusion } from '../../src/models/classifier/scores.ts';
import { trainClassifierModel } from '../../src/models/classifier/train.ts';
import { pool } from '../../src/operators/pool.ts';
import type { AeEvent, Diagnosis, PooledStage } from '../../src/records/generated.ts';
import { drive } from '../../test/support/drive.ts';
import { check, figure, section } from '../lib/checks.ts';
import { runPython } from '../lib/python.ts';
import { type Coupon, cfrpCoupons } from './lib/cfrp.ts';

const FOLDS = 3;
const SEED = Number(process.env.SEED ?? 1);
const TARGET = 0.9;
/** In order of name, as both classifiers have them. */
const CLASSES = ['cracking', 'uncracked'];
const WINDOWS = [1, 10, pool.settings.parse({}).window];

const coupons = (await cfrpCoupons()).map(labelledHits);
const folds = Array.from({ length: FOLDS }, (_, fold) => ({
  train: coupons.filter((_, i) => i % FOLDS !== fold),
  test: coupons.filter((_, i) => i % FOLDS === fold),
}));
const hits = folds.flatMap(({ test }) => test.flat());

section('Uncracked (under 220 MPa) against cracking (over 260), with specimens left out');
const baselines = logisticRows().map((rows) => scoresOf(rows).right);
const diagnoses = await diagnoseEachFold();
const pooled: Scores[] = [];
for (const [i, window] of WINDOWS.entries()) {
  pooled.push(scoresOf(await pooledRows({ window })));
  figure(
    `a window of ${window}`,
    `${percent(pooled[i].right, 1)}, logistic regression ${percent(baselines[i], 1)}`,
  );
}
const [single, , { right, stated, recalls }] = pooled;
figure('recall', recalls);
figure(
  `balanced accuracy of ${percent(TARGET)}, ${right >= TARGET ? 'reached' : 'MISSED'}`,
  `${percent(right, 1)}, beside ${percent(baselines.at(-1), 1)} for logistic regression`,
);
check(
  "pooling halves one hit's error",
  1 - right <= (1 - single.right) / 2,
  `${percent(1 - right, 1)} from ${percent(1 - single.right, 1)}`,
);
check(
  'the stated probability is within 5 points of the share that is right',
  Math.abs(stated - right) <= 0.05,
  `${percent(stated, 1)} to ${percent(right, 1)}`,
);
figure('stated if hits were independent', percent(scoresOf(await pooledRows({ correlation: 0 })).stated, 1));

function labelledHits({ events, stressMpa }: Coupon): AeEvent[] {
  const labelAt = (mpa: number): string | null => (mpa < 220 ? 'uncracked' : mpa > 260 ? 'cracking' : null);
  return events.map((event) => ({ ...event, label: labelAt(stressMpa(Number(event.load))) }));
}

async function diagnoseEachFold(): Promise<Diagnosis[]> {
  const all: Diagnosis[] = [];
  for (const { train, test } of folds) {
    const model = await Classifier.open(await trainClassifierModel(train.flat(), { seed: SEED }));
    all.push(...(await drive({ densenet: {} }, test.flat(), { models: [model] })).output);
  }
  return all;
}

async function pooledRows(settings: object): Promise<number[][]> {
  const stages: PooledStage[] = (await drive({ pool: settings }, diagnoses)).output;
  const byEvent = new Map(stages.map(({ eventId, probabilities }) => [eventId, probabilities]));
  return hits.map(({ eventId }) => CLASSES.map((label) => byEvent.get(eventId)[label]));
}

/** For each of the windows, a row of probabilities for each hit. */
function logisticRows(): number[][][] {
  const input = JSON.stringify(folds, (key, value) =>
    ['signal', 'spectrum'].includes(key) ? undefined : value,
  );
  return JSON.parse(runPython('logistic_stage.py', WINDOWS, input));
}

interface Scores {
  /** The balanced accuracy. */
  readonly right: number;
  /** The mean probability of the chosen class, in which the classes count alike too. */
  readonly stated: number;
  readonly recalls: string;
}

function scoresOf(rows: number[][]): Scores {
  const confusion = new Confusion(CLASSES);
  const statedSums = CLASSES.map(() => 0);
  for (const [i, { label }] of hits.entries()) {
    if (label === null) continue;
    confusion.add(CLASSES.indexOf(label), rows[i]);
    statedSums[CLASSES.indexOf(label)] += Math.max(...rows[i]);
  }
  const { balancedAccuracy, classes } = confusion.scores();
  return {
    right: balancedAccuracy,
    stated: classes.reduce((sum, { events }, i) => sum + statedSums[i] / events / classes.length, 0),
    recalls: classes
      .map(({ label, recall, events }) => `${percent(recall, 1)} of ${events} ${label}`)
      .join(', '),
  };
}

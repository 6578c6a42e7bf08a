import { expect, test } from 'vitest';
import { fitTemperature } from '../../../src/models/classifier/calibration.ts';
import { softmax } from '../../../src/models/classifier/inference.ts';
import { Confusion } from '../../../src/models/classifier/scores.ts';
import { Random } from '../../../src/signal/random.ts';

test('precision and recall follow the confusion matrix, and are null where they have no meaning', () => {
  const confusion = new Confusion(['minor', 'severe', 'absent']);
  const counts = [
    [59, 6, 0],
    [3, 67, 0],
    [0, 0, 0],
  ];
  for (const [truth, row] of counts.entries()) {
    for (const [predicted, count] of row.entries())
      for (let i = 0; i < count; i++) confusion.add(truth, [0.125, 0.125, 0.125].with(predicted, 0.75));
  }
  expect(confusion.scores()).toEqual({
    events: 135,
    accuracy: 126 / 135,
    balancedAccuracy: (59 / 65 + 67 / 70) / 2,
    crossEntropy: expect.closeTo((-126 * Math.log(0.75) - 9 * Math.log(0.125)) / 135, 9),
    calibrationError: expect.closeTo(126 / 135 - 0.75, 9),
    confusion: counts,
    classes: [
      { label: 'minor', events: 65, precision: 59 / 62, recall: 59 / 65 },
      { label: 'severe', events: 70, precision: 67 / 73, recall: 67 / 70 },
      { label: 'absent', events: 0, precision: null, recall: null },
    ],
  });
});

test('calibration finds how overconfident the logits are', () => {
  const random = new Random(1);
  const logits = Array.from({ length: 2000 }, () => [0, 1, 2].map(() => 6 * random.normal()));
  const truths = logits.map((row) => random.weighted(softmax(row, 3)));
  expect(fitTemperature(logits, truths) / 3).toBeCloseTo(1, 0.8);
});

test('eight events without an error make a model 90% sure, not certain', () => {
  const temperature = fitTemperature(new Array(8).fill([5, 0]), new Array(8).fill(0));
  expect(softmax([5, 0], temperature)[0]).toBeCloseTo(0.9, 2);
});

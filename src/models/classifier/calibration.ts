import { balanced } from './balance.ts';
import { indexOfLargest, softmax } from './inference.ts';

/** From a tenth to 16, in steps of 2%. */
const TEMPERATURES = Array.from({ length: 257 }, (_, step) => 0.1 * 1.02 ** step);

/**
 * The divisor of the logits that makes probabilities match how often the network is right on held-out events
 * (temperature scaling). As in Platt's method, n events are taken to prove at most (n + 1) / (n + 2), so that a
 * small set without an error does not make the model certain. The classes count alike, as in training.
 */
export function fitTemperature(logits: readonly (readonly number[])[], truths: readonly number[]): number {
  const doubt = 1 / (truths.length + 2);
  const events = balanced(truths.map((truth, event) => ({ truth, row: logits[event] })));
  const losses = TEMPERATURES.map((temperature) => {
    let loss = 0;
    for (const { truth, row } of events) {
      for (const [i, probability] of softmax(row, temperature).entries()) {
        const target = i === truth ? 1 - doubt : doubt / (row.length - 1);
        loss -= target * Math.log(Math.max(probability, Number.MIN_VALUE));
      }
    }
    return loss;
  });
  return TEMPERATURES[indexOfLargest(losses.map((loss) => -loss))];
}

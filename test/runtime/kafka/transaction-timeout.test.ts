import { expect, test } from 'vitest';
import { TransactionTimeout } from '../../../src/runtime/kafka/transaction-timeout.ts';

const FAILURE = null;
const quick = (count) => Array(count).fill(20);

/** The timeout in seconds after each step, which is a failure or the milliseconds that a commit took. */
function timeouts(...steps) {
  const timeout = new TransactionTimeout();
  return steps.map((step) => {
    if (step === FAILURE) timeout.failed();
    else timeout.committed(step);
    return timeout.ms / 1000;
  });
}

test('failures in a row double the timeout, up to a minute', () => {
  expect(timeouts(...Array(6).fill(FAILURE))).toEqual([5, 10, 20, 40, 60, 60]);
});

test('lone failures leave it short', () => {
  expect(timeouts(FAILURE, 20, FAILURE, 20, FAILURE)).toEqual([5, 5, 5, 5, 5]);
});

test('after an outage it is short again with the tenth quick commit', () => {
  expect(timeouts(FAILURE, FAILURE, FAILURE, ...quick(10)).slice(-2)).toEqual([20, 5]);
});

test('it stays long on a link where some commits are slow', () => {
  expect(timeouts(FAILURE, FAILURE, ...quick(9), 7000, ...quick(9)).at(-1)).toBe(10);
});

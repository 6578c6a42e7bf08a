import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { StageThrottle } from '../../../src/runtime/kafka/stage-throttle.ts';

vi.mock('node:timers/promises', () => ({ setTimeout: async (ms) => vi.advanceTimersByTime(ms) }));
beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** When each batch of 100 ms starts, in the first 30 s. */
async function batchStarts(othersAreBehind) {
  const throttle = new StageThrottle(othersAreBehind);
  const starts = [];
  while (performance.now() < 30_000) {
    await throttle.nextTurn();
    starts.push(performance.now());
    vi.advanceTimersByTime(100);
  }
  return starts;
}

test('a stage works without a break while the others keep up', async () => {
  expect(await batchStarts(() => false)).toHaveLength(300);
});

test('while they are behind it resumes its partitions, and then works in short turns', async () => {
  const starts = await batchStarts(() => true);
  expect(starts.slice(98, 105)).toEqual([9800, 9900, 12_000, 12_100, 14_200, 14_300, 16_400]);
});

test('it goes on as soon as they have caught up', async () => {
  const starts = await batchStarts(() => performance.now() < 10_500);
  expect(starts.slice(99, 104)).toEqual([9900, 10_500, 10_600, 10_700, 10_800]);
});

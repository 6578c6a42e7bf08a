import { expect, onTestFinished, test, vi } from 'vitest';
import { FirstWrites } from '../../../src/runtime/kafka/first-writes.ts';

test('a write is a first one on each new partition, and again after a minute without any', () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const writes = new FirstWrites();
  const after = (ms, topic, partition) => {
    vi.advanceTimersByTime(ms);
    return writes.isFirst({ topic, partition });
  };
  expect([after(0, 'a', 0), after(0, 'a', 0), after(0, 'a', 1), after(0, 'b', 0)]).toEqual([
    true,
    false,
    true,
    true,
  ]);
  expect([after(59_000, 'a', 0), after(59_000, 'a', 0), after(61_000, 'a', 0)]).toEqual([false, false, true]);
});

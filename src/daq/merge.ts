import type { Block } from './recording.ts';

/** Channels that are stored apart, in order of time. At equal times the earlier channel comes first. */
export async function* mergeByTime(channels: readonly AsyncIterable<Block>[]): AsyncGenerator<Block> {
  const iterators = channels.map((channel) => channel[Symbol.asyncIterator]());
  try {
    const heads: (Block | undefined)[] = [];
    for (const iterator of iterators) heads.push((await iterator.next()).value);
    for (;;) {
      let earliest = 0;
      const timeOf = (i: number): number => heads[i]?.offsetUs ?? Number.POSITIVE_INFINITY;
      for (let i = 1; i < heads.length; i++) if (timeOf(i) < timeOf(earliest)) earliest = i;
      const block = heads[earliest];
      if (!block) return;
      yield block;
      heads[earliest] = (await iterators[earliest].next()).value;
    }
  } finally {
    for (const iterator of iterators) await iterator.return?.();
  }
}

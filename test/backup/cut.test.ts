import { expect, onTestFinished, test, vi } from 'vitest';
import { findCut } from '../../src/backup/cut.ts';
import { partitionsOf, placeOf } from '../../src/runtime/kafka/cluster.ts';

const STAGED = ['events', 'changelog.signal'].flatMap((topic) => partitionsOf(topic, 2));
const OTHERS = ['publishers', 'operators.layout'].map((topic) => ({ topic, partition: 0 }));

/** Each look takes a second, and every partition but the layout's ends at the number of the look. */
function cutOf(isOpen, layoutEnd = (_look) => 1) {
  let look = 0;
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => look * 1000);
  onTestFinished(() => clock.mockRestore());
  const ranges = async (places, upTo) => {
    if (upTo === 'committed') look++;
    return places.map((place) => {
      const end = place.topic === 'operators.layout' ? layoutEnd(look) : look;
      return { ...place, start: 0, end: end + Number(upTo === 'written' && isOpen(place, look)) };
    });
  };
  return findCut({ ranges, named: (name) => name }, STAGED, OTHERS);
}

const endsOf = ({ ends }, places) => places.map((place) => ends.get(placeOf(place)));

test('waits for a moment at which no transaction is open anywhere', async () => {
  const cut = await cutOf(({ topic }, look) => topic === (look < 3 ? 'events' : 'publishers') && look < 5);
  expect(cut.isOneMoment).toBe(true);
  expect(endsOf(cut, [...STAGED, OTHERS[0]])).toEqual([5, 5, 5, 5, 5]);
});

const inTurns = ({ topic, partition }, look) => topic === 'events' && partition === look % 2;

test('cuts each partition of a busy site at its own moment, and the notes before them all', async () => {
  const cut = await cutOf(inTurns);
  expect(cut.isOneMoment).toBe(false);
  expect(endsOf(cut, [...STAGED, OTHERS[0]])).toEqual([11, 10, 11, 10, 1]);
});

test('keeps no partition from before a change of the layout', async () => {
  const cut = await cutOf(inTurns, (look) => (look < 11 ? 1 : 2));
  expect(endsOf(cut, [...STAGED, ...OTHERS])).toEqual([13, 12, 13, 12, 11, 2]);
});

test('gives up on a partition that is never between commits', async () => {
  await expect(cutOf(({ topic }) => topic === 'events')).rejects.toThrow('never between two commits');
});

import { expect, test } from 'vitest';
import { KINDS } from '../../../src/records/kinds.ts';
import { Plant } from '../../../src/views/current/plant.ts';
import { POINTS } from '../../../src/views/current/points.ts';
import { subjectNamed } from '../../../src/views/current/subjects.ts';
import { pastOf } from '../../../src/views/history/point-history.ts';
import { historyOf } from '../../support/history.ts';
import { damageRecord, stateRecord } from '../../support/records.ts';

/** Two assets of three sensors, with a third of their events noise, and two sensors heard in each second. */
const RECORDS = Array.from({ length: 60 }, (_, i) => {
  const origin = { asset: `asset ${i % 7 < 4}`, sensor: `${(i + (i >> 3)) % 3}`, timeUs: 1e6 * (i >> 1) };
  const severe = (i * 7) % 11;
  const state = stateRecord({ ...origin, state: severe % 3, flag: i % 3 === 1 ? 'noise' : 'ok' });
  const chain = {
    from: 0,
    to: 1,
    counts: [
      [9, severe],
      [i, 1],
    ],
    probabilities: [],
    forecast: [1 - i / 60, i / 60],
  };
  return [
    state,
    damageRecord(severe, origin),
    ...(state.flag === 'ok' ? [{ ...state, kind: 'transition', ...chain }] : []),
  ];
}).flat();

const SUBJECTS = { site: [], asset: ['asset true'], sensor: ['asset true', '1'] };

test('the past of each stored point is what the present showed, in pages of either order', async () => {
  const history = await historyOf(RECORDS);
  const stored = POINTS.filter(({ stored }) => RECORDS.some(({ kind }) => kind === stored?.kind));
  expect(stored.map(({ path }) => path)).toEqual(
    expect.arrayContaining(['State', 'SevereShare', 'DamageIndex']),
  );
  for (const point of stored) {
    for (const names of point.levels.map((level) => SUBJECTS[level])) {
      const plant = new Plant();
      const shown = RECORDS.flatMap((record) => {
        plant.apply({ topic: KINDS[record.kind].topic, records: [record] });
        const isOwn = names.every((name, at) => name === [record.asset, record.sensor][at]);
        const counts = isOwn && record.kind === point.stored.kind && record.flag !== 'noise';
        return counts ? [[record.timeUs, point.read(subjectNamed(plant, names))]] : [];
      });
      expect(shown.length).toBeGreaterThan(5);
      for (const newestFirst of [false, true]) {
        const rows = [];
        for (let page = null; page?.length !== 0; rows.push(...page))
          page = await pastOf(
            history,
            point.stored,
            names,
          )({}, { limit: 9, after: rows.at(-1), newestFirst });
        expect(rows.map(({ timeUs, item }) => [timeUs, item])).toEqual(
          newestFirst ? shown.toReversed() : shown,
        );
      }
    }
  }
});

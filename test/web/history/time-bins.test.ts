import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { TimeBins } from '../../../src/web/history/time-bins.ts';

const additions = fc.array(fc.tuple(fc.integer({ min: -1000, max: 100_000 }), fc.nat(50)), {
  minLength: 1,
  maxLength: 200,
});

function filled(whenFull, added) {
  const bins = new TimeBins({ bins: 16, widthUs: 100, whenFull });
  for (const [timeUs, value] of added)
    for (const merge of ['sum', 'max']) bins.add(timeUs, merge, merge, value);
  return bins;
}

function expectExact({ startUs, widthUs, length, values }, added) {
  const inBins = Array.from({ length }, (_, bin) =>
    added.filter(([timeUs]) => Math.floor((timeUs - startUs) / widthUs) === bin).map(([, value]) => value),
  );
  expect(inBins.flat()).toHaveLength(added.length);
  expect(values('sum')).toEqual(inBins.map((own) => (own.length ? own.reduce((a, b) => a + b) : null)));
  expect(values('max')).toEqual(inBins.map((own) => (own.length ? Math.max(...own) : null)));
}

test('widening bins keep every value in its place, in any order and at any resolution', () => {
  const property = fc.property(additions, fc.integer({ min: 1, max: 16 }), (added, atMost) => {
    const read = filled('widen', added).read(atMost);
    expect(read.length).toBeLessThanOrEqual(atMost + 1);
    expectExact(read, added);
  });
  fc.assert(property, { seed: 1 });
});

test('sliding bins keep exactly the latest stretch', () => {
  const property = fc.property(additions, (wide) => {
    const added = wide.map(([timeUs, value]) => [timeUs % 4000, value]);
    const lastBin = Math.max(...added.map(([timeUs]) => Math.floor(timeUs / 100)));
    const latest = added.filter(([timeUs]) => Math.floor(timeUs / 100) > lastBin - 16);
    expectExact(filled('slide', added).read(), latest);
  });
  fc.assert(property, { seed: 1 });
});

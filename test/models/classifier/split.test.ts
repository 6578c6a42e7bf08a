import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { holdOut } from '../../../src/models/classifier/split.ts';
import { Random } from '../../../src/signal/random.ts';

const recording = (asset, labels, count = 20) =>
  Array.from({ length: count }, (_, timeUs) => ({
    asset,
    runId: 'r',
    timeUs,
    label: labels[timeUs % labels.length],
  }));

test('holds out a tenth, as whole recordings', () => {
  const examples = Array.from({ length: 30 }, (_, i) => recording(`coupon${i}`, ['a', 'b'])).flat();
  const { kept, heldOut, recordings, sharedClasses } = holdOut(examples, 0.1, new Random(1));
  expect([heldOut.length, recordings.length, sharedClasses]).toEqual([60, 3, []]);
  expect(kept.filter(({ asset }) => recordings.includes(asset))).toEqual([]);
});

test('holds out the latest events of a class that has one recording', () => {
  const examples = [recording('x', ['a']), recording('y', ['b']), recording('z', ['b'])].flat();
  const { heldOut, recordings, sharedClasses } = holdOut(examples, 0.1, new Random(1));
  expect(sharedClasses).toEqual(['a']);
  expect(recordings).toHaveLength(1);
  expect(heldOut.filter(({ label }) => label === 'a').map(({ timeUs }) => timeUs)).toEqual([18, 19]);
});

test('every class is trained on, and validated if it has two events', () => {
  const example = fc.record({
    asset: fc.constantFrom('w', 'x', 'y', 'z'),
    runId: fc.constantFrom('1', '2'),
    timeUs: fc.nat(),
    label: fc.constantFrom('a', 'b', 'c'),
  });
  const property = fc.property(fc.array(example, { maxLength: 40 }), fc.nat(), (examples, seed) => {
    const { kept, heldOut } = holdOut(examples, 0.1, new Random(seed));
    expect(kept.length + heldOut.length).toBe(examples.length);
    for (const { label } of examples) {
      const count = (some) => some.filter((one) => one.label === label).length;
      expect(count(kept)).toBeGreaterThan(0);
      expect(count(heldOut) > 0).toBe(count(examples) > 1);
    }
  });
  fc.assert(property, { seed: 1 });
});

test('no segment in training overlaps a held-out one, on any sensor', () => {
  const segments = Array.from({ length: 400 }, (_, i) => {
    const startUs = 250 * (i >> 1);
    return { asset: 'beam', runId: 'r', startUs, timeUs: startUs + 999, label: i < 200 ? 'minor' : 'severe' };
  });
  const { kept, heldOut } = holdOut(segments, 0.1, new Random(1));
  const overlap = (a, b) => a.startUs <= b.timeUs && b.startUs <= a.timeUs;
  expect(heldOut).toHaveLength(40);
  expect(kept).toEqual(segments.filter((one) => !heldOut.some((held) => overlap(one, held))));
  expect(kept).toHaveLength(342);
});

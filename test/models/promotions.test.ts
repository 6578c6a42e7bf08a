import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { Promotions } from '../../src/models/promotions.ts';

/** Each entry is an action, a model, and the assets if any are named. */
function after(...entries) {
  const promotions = new Promotions();
  for (const [action, modelId, ...assets] of entries.map((entry) => entry.split(' '))) {
    promotions.add({ action, task: 'states', modelId, assets: assets.length > 0 ? assets : null, timeUs: 0 });
  }
  return promotions;
}

const liveOn = (promotions) =>
  ['x', 'y', 'z'].map((asset) => promotions.live(asset).get('states') ?? '-').join('');

describe('the live models of the assets x, y and z', () => {
  it.each([
    ['---', []],
    ['AAA', ['start A', 'start B']],
    ['BBB', ['start A', 'promote B', 'start A']],
    ['BA-', ['promote A x y', 'promote B x']],
    ['CCC', ['start A', 'promote B x', 'promote C']],
    ['BAA', ['start A', 'promote B x', 'promote C', 'rollback C']],
    ['BCC', ['start A', 'promote B x', 'promote C', 'rollback C x']],
    ['AAA', ['start A', 'promote B x y', 'rollback B']],
    ['---', ['start A', 'promote B x', 'rollback B x', 'rollback A']],
    ['AAA', ['start A', 'promote B', 'promote B', 'rollback B']],
    ['AAA', ['start A', 'promote B', 'rollback B', 'rollback B']],
    ['BBB', ['start A', 'promote B', 'rollback B x', 'promote B']],
    ['BBB', ['start A', 'rollback A', 'start B']],
  ])('are %s after %j', (expected, entries) => {
    expect(liveOn(after(...entries))).toBe(expected);
  });

  it('are as they were when a promotion is rolled back, and are what the pointers say', () => {
    const entry = (...actions) =>
      fc
        .tuple(fc.constantFrom(...actions), fc.constantFrom('A', 'B'), fc.subarray(['x', 'y']))
        .map(([action, model, assets]) => [action, model, ...assets].join(' '));
    const property = fc.property(
      fc.array(entry('start', 'promote', 'rollback')),
      fc.subarray(['x', 'y']),
      (log, assets) => {
        const before = after(...log);
        expect(liveOn(after(...log, ['promote C', ...assets].join(' '), 'rollback C'))).toBe(liveOn(before));
        const pointed = (asset) =>
          before.pointers().findLast((one) => (one.asset ?? asset) === asset)?.modelId ?? '-';
        expect(['x', 'y', 'z'].map(pointed).join('')).toBe(liveOn(before));
      },
    );
    fc.assert(property, { seed: 1 });
  });
});

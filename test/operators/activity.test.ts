import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { bValue } from '../../src/models/activity.ts';
import { progressAt } from '../../src/records/progress.ts';
import { Random } from '../../src/signal/random.ts';
import { drive, ofKind } from '../support/drive.ts';
import { eventRecord } from '../support/events.ts';
import { endRecord } from '../support/records.ts';

const hitAt = (seconds, fields) => eventRecord({ timeUs: Math.round(seconds * 1e6), ...fields });
const progress = (seconds) =>
  progressAt({ asset: 'coupon', sensor: '1', runId: 'run', timeUs: seconds * 1e6 });
const run = async (records, settings = {}, options = {}) =>
  ofKind((await drive({ activity: settings }, records, options)).output, 'activity');

describe('activity', () => {
  it('reports each second until the rate is back at 0, then nothing', async () => {
    const records = [progress(0), hitAt(2.1), hitAt(2.9, { amplitudeDb: 70 }), hitAt(3), progress(1e9)];
    const rows = (await run(records, { rateSeconds: 2 })).map((second) =>
      ['timeUs', 'hits', 'maxAmplitudeDb', 'hitRateHz', 'cumulativeHits'].map((name) => second[name]),
    );
    expect(rows).toEqual([
      [3e6, 2, 70, 1, 2],
      [4e6, 1, 60, 1.5, 3],
      [5e6, 0, null, 0.5, 3],
      [6e6, 0, null, 0, 3],
    ]);
  });

  it('agrees with a recount, in any batches and with or without progress', async () => {
    const property = fc.asyncProperty(fc.nat(), fc.integer({ min: 1, max: 50 }), async (seed, batchSize) => {
      const random = new Random(seed);
      let seconds = 0;
      const hits = Array.from({ length: 80 }, (_, i) => {
        seconds += i > 0 ? random.exponential(random.uniform() < 0.05 ? 20 : 0.2) : 0;
        return hitAt(seconds, { energyEu: random.below(1000), amplitudeDb: 40 + random.exponential(9) });
      });
      const end = endRecord({ timeUs: hits.at(-1).timeUs + 1 });
      const ticks = Array.from({ length: Math.floor(seconds) }, (_, i) => progress(i));
      const seen = await run(
        [...[...ticks, ...hits].sort((a, b) => a.timeUs - b.timeUs), end],
        {},
        { batchSize },
      );
      expect(await run([...hits, end])).toEqual(seen);
      expect(seen.at(-1).cumulativeHits).toBe(80);
      for (const second of seen.slice(0, -1)) {
        const past = hits.filter(({ timeUs }) => timeUs < second.timeUs);
        const recent = past.filter(({ timeUs }) => timeUs >= second.timeUs - 10e6);
        expect(second.hitRateHz).toBe(recent.length / Math.min(10, second.timeUs / 1e6));
        expect(second.cumulativeEnergyEu).toBe(past.reduce((sum, { energyEu }) => sum + energyEu, 0));
        expect(second.bValue).toBe(bValue(past.map(({ amplitudeDb }) => amplitudeDb)));
      }
    });
    await fc.assert(property, { seed: 1, numRuns: 10 });
  });

  it('starts anew with each run, keeps sensors apart, and leaves out inhibited hits', async () => {
    const records = [
      hitAt(5),
      hitAt(5, { sensor: '2' }),
      hitAt(5.1, { inhibited: true }),
      hitAt(0, { runId: 'next' }),
    ];
    expect(await run([...records, endRecord({ runId: 'next', timeUs: 9 })])).toMatchObject([
      { runId: 'run', cumulativeHits: 1 },
      { runId: 'next', cumulativeHits: 1, timeUs: 9 },
    ]);
  });
});

describe('bValue', () => {
  it.each([0.8, 1.5])('recovers a slope of %d without bias', (b) => {
    const random = new Random(1);
    const draw = () => Array.from({ length: 50 }, () => 45 - (20 / b) * Math.log10(1 - random.uniform()));
    const mean = Array.from({ length: 2000 }, () => bValue(draw())).reduce((sum, x) => sum + x) / 2000;
    expect(mean / b).toBeCloseTo(1, 1.6);
  });

  it('is null for few hits, or equal ones', () => {
    expect(bValue(Array.from({ length: 49 }, (_, i) => i))).toBeNull();
    expect(bValue(new Array(100).fill(94))).toBeNull();
  });
});

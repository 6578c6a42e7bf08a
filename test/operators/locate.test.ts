import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { locateOnPlane } from '../../src/models/source-position.ts';
import { locate } from '../../src/operators/locate.ts';
import { progressAt } from '../../src/records/progress.ts';
import { Random } from '../../src/signal/random.ts';
import { drive, ofKind } from '../support/drive.ts';
import { eventRecord } from '../support/events.ts';
import { endRecord } from '../support/records.ts';

const SQUARE = { positionsMetres: { a: [0, 0], b: [1, 0], c: [1, 1], d: [0, 1] }, waveSpeedMps: 5000 };
const BAR = { positionsMetres: { a: 0, b: 1, c: 3 }, waveSpeedMps: 5000 };
/** A date in 2027, where a double resolves only a quarter of a microsecond. */
const EPOCH_US = 1.8e15;

/** The hits of a wave that leaves [x, y] at `seconds`, in order of arrival. */
function wave({ positionsMetres, waveSpeedMps }, [x, y], seconds, sensors = Object.keys(positionsMetres)) {
  const hits = sensors.map((sensor) => {
    const [sensorX, sensorY = 0] = [positionsMetres[sensor]].flat();
    const us = seconds * 1e6 + (1e6 * Math.hypot(x - sensorX, y - sensorY)) / waveSpeedMps;
    const timeUs = EPOCH_US + Math.ceil(us);
    return eventRecord({
      sensor,
      timeUs,
      onsetOffsetUs: us - Math.ceil(us),
      eventId: `${sensor}@${seconds}`,
    });
  });
  return hits.sort((p, q) => p.timeUs - q.timeUs);
}

const progress = (sensors, seconds) =>
  [...sensors].map((sensor) =>
    progressAt({ asset: 'coupon', sensor, runId: 'run', timeUs: EPOCH_US + seconds * 1e6 }),
  );
const ends = (sensors) => [...sensors].map((sensor) => endRecord({ sensor, timeUs: EPOCH_US + 4e6 }));

async function run(settings, records, options) {
  const result = await drive({ locate: settings }, records, options);
  return { ...result, locations: ofKind(result.output, 'location') };
}

const near = (x, y) => ({ xMetres: expect.closeTo(x, 5), yMetres: expect.closeTo(y, 5) });
const ZONE = { method: 'zone', xMetres: null, residualMetres: null };

describe('locate', () => {
  it.each([
    ['inside a square', SQUARE, [0.2, 0.7], 'abcd', { method: 'planar', sensor: 'd', ...near(0.2, 0.7) }],
    ['outside it', SQUARE, [1.4, 0.3], 'abcd', { method: 'planar', ...near(1.4, 0.3) }],
    ['under a sensor', SQUARE, [1, 1], 'abcd', { method: 'planar', ...near(1, 1) }],
    ['from three hits', SQUARE, [0.6, 0.3], 'abc', { method: 'planar', ...near(0.6, 0.3) }],
    ['from two hits on a plane', SQUARE, [0.6, 0.3], 'ab', { ...ZONE, sensor: 'b' }],
    ['far away', SQUARE, [30, 9], 'abcd', { ...ZONE, sensor: 'c' }],
    ['on a bar', BAR, [2.2, 0], 'abc', { method: 'linear', sensors: ['c', 'b', 'a'], ...near(2.2, 0) }],
    ['on a bar from two hits', BAR, [0.3, 0], 'ab', { method: 'linear', ...near(0.3, 0) }],
    ['past the end of a bar', BAR, [-0.5, 0], 'abc', { ...ZONE, sensor: 'a' }],
    ['from one hit', BAR, [1.1, 0], 'b', { ...ZONE, sensor: 'b' }],
  ])('places a source %s', async (_, layout, source, sensors, expected) => {
    const { locations, changelogs } = await run(layout, [
      ...wave(layout, source, 1, [...sensors]),
      ...ends(sensors),
    ]);
    expect(locations).toMatchObject([expected]);
    expect(changelogs.locate.filter(({ value }) => value !== null)).toEqual([]);
  });

  it('shows a wrong wave speed in the residual', async () => {
    const records = [...wave(BAR, [0.3, 0], 1), ...ends('abc')];
    const [right, wrong] = await Promise.all(
      [5000, 4000].map((waveSpeedMps) => run({ ...BAR, waveSpeedMps }, records)),
    );
    expect(right.locations[0].residualMetres).toBeLessThan(1e-6);
    // The paths to b and c now differ by 0.4 m too little, which the fit shares between them.
    expect(wrong.locations[0].residualMetres).toBeCloseTo(Math.sqrt((2 * 0.2 ** 2) / 3), 5);
  });

  it('gives the same records however sensors interleave and batches are cut', async () => {
    const property = fc.asyncProperty(fc.nat(), fc.integer({ min: 1, max: 40 }), async (seed, batchSize) => {
      const random = new Random(seed);
      const sources = Array.from({ length: 12 }, () => [random.uniform(), random.uniform()]);
      // Every fourth wave is still on its way when a second ends.
      const hits = sources.flatMap((source, i) => wave(SQUARE, source, 0.24985 + i / 4));
      const ticks = [0, 1, 2, 3].flatMap((seconds) => progress('abcd', seconds));
      const ordered = [...ticks, ...hits].sort((p, q) => p.timeUs - q.timeUs);
      const queues = [...'abcd'].map((name) => ordered.filter(({ sensor }) => sensor === name));
      const shuffled = ordered.map(() => queues[random.weighted(queues.map(({ length }) => length))].shift());
      const { output, locations } = await run(SQUARE, [...shuffled, ...ends('dcba')], { batchSize });
      expect(output).toEqual((await run(SQUARE, [...ordered, ...ends('abcd')])).output);
      expect(locations).toMatchObject(sources.map((source) => near(...source)));
      const times = output.map(({ timeUs }) => timeUs);
      expect(times).toEqual(times.toSorted((p, q) => p - q));
    });
    await fc.assert(property, { seed: 1, numRuns: 10 });
  });

  it('goes on without a dead sensor, and counts its hit as late', async () => {
    const hits = wave(SQUARE, [0.6, 0.3], 1);
    const alive = [...progress('abcd', 0), ...hits.filter(({ sensor }) => sensor !== 'd')];
    expect((await run(SQUARE, [...alive, ...progress('abc', 6)])).locations).toEqual([]);
    const { locations, notices } = await run(SQUARE, [
      ...alive,
      ...progress('abc', 7),
      hits.at(-1),
      ...ends('abcd'),
    ]);
    expect(locations).toMatchObject([{ sensors: ['b', 'a', 'c'], ...near(0.6, 0.3) }]);
    expect(notices).toEqual({ late_hit: 1 });
  });

  it('counts an echo, and a hit on a sensor that has no position', async () => {
    const hits = wave(BAR, [0.3, 0], 1);
    const others = [
      { ...hits[0], timeUs: hits[0].timeUs + 600 },
      { ...hits[0], sensor: 'guard' },
    ];
    const { locations, notices } = await run(BAR, [...hits, ...others, ...ends('abc')]);
    expect(locations).toMatchObject([near(0.3, 0)]);
    expect(notices).toEqual({ repeated_hit: 1, hit_without_position: 1 });
  });

  it("takes an asset's own settings, and leaves other assets alone", async () => {
    const settings = { waveSpeedMps: 5000, assets: { coupon: { positionsMetres: BAR.positionsMetres } } };
    const hits = wave(BAR, [2, 0], 1);
    expect((await run(settings, [...hits, ...ends('abc')])).locations).toMatchObject([near(2, 0)]);
    const strangers = hits.map((hit) => ({ ...hit, asset: 'constructor' }));
    expect(await run(settings, strangers)).toMatchObject({ output: [], changelogs: { locate: [] } });
  });

  it('gives zones when the wave speed is not known', async () => {
    const settings = { positionsMetres: BAR.positionsMetres, windowUs: 1000 };
    const { locations } = await run(settings, [...wave(BAR, [2.2, 0], 1), ...ends('abc')]);
    expect(locations).toMatchObject([{ ...ZONE, sensors: ['c', 'b', 'a'] }]);
  });

  it.each([
    [{ positionsMetres: { a: 0, b: 1 } }, /give waveSpeedMps/],
    [{ assets: { tank: { positionsMetres: { a: 0, b: 1 } } } }, /give waveSpeedMps/],
    [{ ...BAR, waveSpeedMps: 5 }, /metres per second/],
    [{ ...BAR, positionsMetres: { a: 1, b: [1, 0] } }, /same position/],
    [{ ...BAR, positionsMetres: { a: '0,5' } }, /decimal point/],
  ])('refuses %j', (settings, message) => {
    expect(() => locate.settings.parse(settings)).toThrow(message);
  });
});

it('fits noisy arrivals on any array at least as well as the true source does', () => {
  const property = fc.property(fc.nat(), fc.integer({ min: 4, max: 8 }), (seed, count) => {
    const random = new Random(seed);
    const sensors = Array.from({ length: count }, (_, i) => {
      const angle = (2 * Math.PI * (i + random.uniform(0, 0.7))) / count;
      return [Math.cos(angle), Math.sin(angle)].map(
        (part, axis) => part * random.uniform(0.5, 1) * (axis ? 1 : 3),
      );
    });
    const [x, y] = [random.uniform(-1.5, 1.5), random.uniform(-0.5, 0.5)];
    const errors = sensors.map(() => 0.005 * random.normal());
    const fix = locateOnPlane(
      sensors.map((at, i) => ({ at, path: Math.hypot(x - at[0], y - at[1]) + errors[i] })),
    );
    expect(fix.residual).toBeLessThanOrEqual(Math.hypot(...errors) / Math.sqrt(count));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { advance, isSpent, newClock } from '../../src/operators/asset-clock.ts';
import { Random } from '../../src/signal/random.ts';

const SKEW = 50;
const item = (kind, sensor, timeUs, runId = 'run') => ({ kind, sensor, timeUs, runId });

function feed(items, clock = newClock()) {
  const steps = items.map((next) => advance(clock, next, SKEW));
  return {
    clock,
    released: steps.flatMap((step) => step.released),
    late: items.filter((_, i) => steps[i].late),
  };
}

/** Progress every 10 µs, with events and repeated open gaps between. */
function streamOf(sensor, random) {
  const items = [];
  for (let timeUs = 0; timeUs < 300; timeUs++) {
    if (timeUs % 10 === 0) items.push([timeUs, item('progress', sensor, timeUs)]);
    if (random.uniform() < 0.2) items.push([timeUs, item('event', sensor, timeUs)]);
    if (random.uniform() < 0.05) items.push([timeUs, item('gap', sensor, Math.max(0, timeUs - 70))]);
  }
  return [...items, [300, item('end', sensor, 300)]];
}

/** Each sensor is delayed by an amount of its own, which wanders within the skew. */
function interleave(streams, random) {
  const delayed = streams.flatMap((stream) => {
    let sentUs = 0;
    return stream.map(([timeUs, next]) => {
      sentUs = Math.max(sentUs, timeUs + random.uniform(0, SKEW - 11));
      return [sentUs, next];
    });
  });
  return delayed.sort(([a], [b]) => a - b).map(([, next]) => next);
}

it('gives one order, whatever the interleaving', () => {
  const property = fc.property(fc.nat(), fc.integer({ min: 1, max: 5 }), (seed, sensors) => {
    const random = new Random(seed);
    const streams = Array.from({ length: sensors }, (_, i) => streamOf(`s${i}`, random));
    const [first, second] = [0, 1].map(() => feed(interleave(streams, random)));
    expect(first.late).toEqual([]);
    expect(first.released).toEqual(second.released);
    const times = first.released.filter(({ kind }) => kind !== 'gap').map(({ timeUs }) => timeUs);
    expect(times).toEqual(times.toSorted((a, b) => a - b));
    for (const [i, stream] of streams.entries()) {
      expect(first.released.filter(({ sensor }) => sensor === `s${i}`)).toEqual(
        stream.map(([, next]) => next),
      );
    }
    expect(isSpent(first.clock)).toBe(true);
  });
  fc.assert(property, { seed: 1, numRuns: 50 });
});

const started = () => feed([0, 100].flatMap((us) => ['a', 'b'].map((s) => item('progress', s, us)))).clock;

it('releases as soon as every sensor has passed, without waiting out the skew', () => {
  const items = [item('event', 'a', 105), item('progress', 'a', 110), item('progress', 'b', 110)];
  expect(feed(items.slice(0, 2), started()).released).toEqual([]);
  expect(feed(items, started()).released).toEqual(items);
});

it('stops waiting for a dead sensor, and calls what it sends afterwards late', () => {
  const items = [item('event', 'a', 105), item('progress', 'a', 160), item('event', 'b', 104)];
  expect(feed(items, started())).toMatchObject({ released: [items[0], items[2]], late: [items[2]] });
});

it('ends a run without the end of a dead sensor', () => {
  const items = [item('event', 'a', 190), item('end', 'a', 200)];
  const { released, clock } = feed(items, started());
  expect(released).toEqual(items);
  expect(isSpent(clock)).toBe(true);
});

it('flushes a run that never ended when the next begins', () => {
  const items = [item('event', 'a', 105), item('event', 'a', 3, 'next')];
  expect(feed(items, started())).toMatchObject({ released: [items[0]], late: [] });
});

it('does not wait for a sensor during its gap', () => {
  const items = [
    { ...item('gap', 'b', 101), untilUs: 130 },
    item('event', 'a', 105),
    item('progress', 'a', 110),
  ];
  expect(feed(items, started()).released).toEqual(items);
});

it.each([-120e6, -3600e6])('starts anew when a clock steps by %d µs, and holds nothing back', (stepUs) => {
  const items = [item('event', 'a', 105), item('event', 'a', stepUs), item('progress', 'a', stepUs + 60)];
  expect(feed(items, started())).toMatchObject({ released: items, late: [] });
});

it.each([
  ['pause', { kind: 'gap', reason: 'pause', untilUs: null }],
  ['end', { kind: 'end' }],
])('waits for no dead source once all the sensors of another %s', (_, marker) => {
  const { clock } = feed([item('progress', 'dead', 100, 'other')], started());
  const items = [item('event', 'a', 105), ...['a', 'b'].map((s) => ({ ...item('', s, 107), ...marker }))];
  expect(feed(items.slice(0, 2), clock).released).toEqual([]);
  expect(feed(items.slice(2), clock).released).toEqual(items);
});

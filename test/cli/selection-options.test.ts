import { expect, it } from 'vitest';
import { eventTimeUs, selectionOf } from '../../src/cli/selection-options.ts';

const MARCH_US = Date.UTC(2026, 2, 1) * 1000;

it.each([
  ['12.5', 12.5e6],
  ['2026-03-01', MARCH_US],
  ['2026-03-01 00:01', MARCH_US + 60e6],
  ['2026-03-01T01:00:00.000250+01:00', MARCH_US + 250],
  ['2026-02-28t19:00-0500', MARCH_US],
])('reads the time %s', (text, timeUs) => {
  expect(eventTimeUs(text)).toBe(timeUs);
});

it('counts back from now', () => {
  expect(Date.now() / 1000 - eventTimeUs('now-1.5h') / 1e6).toBeCloseTo(5400, -1);
});

it.each(['', 'yesterday', '01/03/2026', '2026-02-30', '2026-13-01', '2026-03-01T25:00'])(
  'refuses "%s"',
  (text) => {
    expect(() => eventTimeUs(text)).toThrow(/Give a date/);
  },
);

it('refuses a range that ends before it starts', () => {
  expect(() => selectionOf({ from: 2, to: 1 })).toThrow(/later than/);
});

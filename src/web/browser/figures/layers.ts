/** Turns views into the axes and layers that several figures have in common. */
import type { Material } from '../../../models/states/material.ts';
import { isDate } from '../../../records/event-time.ts';
import type { Bins, Category, CountedCategory, Hits, Values } from '../../views.ts';
import { looksOf } from '../charts/palette.ts';
import type { Axis, Bands, Layer, Range } from '../charts/spec.ts';
import { dateTime, timeZoneAt } from '../format.ts';

export function timeAxis(range: Range): Axis {
  if (!isDate(1e6 * range[1])) return { label: 'Time (s)', range };
  const label = `Time (${timeZoneAt(range[0])}), from ${dateTime(range[0]).slice(0, 10)}`;
  return { label, range, scale: 'dates' };
}

export function bandsOf(material: Material | null, along: Bands['along']): Bands | undefined {
  if (!material) return undefined;
  const modes = material.modes.toSorted((a, b) => a.fromHz - b.fromHz);
  return {
    along,
    stretches: modes.map(({ name, fromHz, toHz }) => ({ name, range: [fromHz / 1000, toHz / 1000] })),
  };
}

/** From 0 to the end of the bands, or to the highest frequency if that is higher. */
export function frequencyRange(material: Material | null, khz: readonly number[]): Range {
  const tops = material?.modes.map(({ toHz }) => toHz / 1000) ?? [];
  return [0, Math.max(1, ...tops, ...khz)];
}

export function labelOf({ name, role }: Pick<Category, 'name' | 'role'>): string {
  return role === 'severe' ? `${name} (severe)` : name;
}

export function hasStates(categories: readonly Category[]): boolean {
  return categories.some(({ role }) => role === 'mild' || role === 'severe');
}

/** A layer of markers for each category that has events. */
export function scatter(
  categories: readonly CountedCategory[],
  hits: Hits,
  x: readonly number[],
  y: Values,
): Layer[] {
  const looks = looksOf(categories);
  return categories.flatMap((category, index): Layer[] => {
    const isMember = (_: unknown, i: number): boolean => hits.category[i] === index;
    const { marker: shape, colour } = looks[index];
    // Live, the newest events wait a moment for their state. The legend does not flicker for them.
    const isNamed =
      category.role === 'none' ? hasStates(categories) && category.events > 100 : category.events > 0;
    return [
      {
        shape,
        colour,
        name: isNamed ? labelOf(category) : undefined,
        x: x.filter(isMember),
        y: y.filter(isMember),
      },
    ];
  });
}

export function centresOf({ startS, widthS }: Bins, values: Values): number[] {
  return values.map((_, bin) => startS + (bin + 0.5) * widthS);
}

/** Bars on top of one another, the first at the bottom. */
export function stacked(
  bins: Bins,
  parts: readonly { name?: string; colour: string; counts: Values }[],
): Layer[] {
  let top: number[] = [];
  return parts.map(({ name, colour, counts }) => {
    const base = top;
    top = counts.map((count, bin) => (base[bin] ?? 0) + (count ?? 0));
    return { shape: 'bars', name, colour, x: centresOf(bins, counts), y: top, base };
  });
}

/** Levels come once a second. The line joins them over narrower bins, and breaks where a second is missing. */
export function levelLine(bins: Bins, values: Values): Pick<Layer, 'x' | 'y'> {
  const [x, y]: [number[], (number | null)[]] = [[], []];
  for (const [bin, timeS] of centresOf(bins, values).entries()) {
    if (values[bin] === null && timeS - (x.at(-1) ?? timeS) < 1.5) continue;
    x.push(timeS);
    y.push(values[bin]);
  }
  return { x, y };
}

export function totalOf(values: Values): number {
  return values.reduce((total: number, value) => total + (value ?? 0), 0);
}

/** Adds up a sensor's bins for the range in view. A report has fine ones, so that it can zoom with no server. */
import { binWidthUs } from './bin-widths.ts';
import { columnsOf, hitAt } from './hits.ts';
import type { RangeS, SensorData, SensorFigures } from './views.ts';

export const BARS = 128;

type Row = readonly [bin: number, events: number, ...rest: unknown[]];

export function figuresIn(data: SensorData, zoom?: RangeS): SensorFigures {
  const { binUs, eventBins, stateBins, diagnosisBins, ...rest } = data;
  const [fromUs, toUs] = rangeUsOf(data, zoom);
  const widthUs = binWidthUs(toUs - fromUs, BARS, binUs);
  const first = Math.floor(fromUs / widthUs);
  const inView = <R extends Row>(rows: readonly R[]): R[] =>
    rows.filter(([bin]) => (bin + 1) * binUs > fromUs && bin * binUs < toUs);
  const bars = <R extends Row>(rows: readonly R[], valueIn = (row: R): number => row[1]): number[] => {
    const values = Array<number>(Math.ceil(toUs / widthUs) - first).fill(0);
    for (const row of rows) values[Math.floor((row[0] * binUs) / widthUs) - first] += valueIn(row);
    return values;
  };

  const [eventRows, stateRows] = [inView(eventBins), inView(stateBins)];
  const events = bars(eventRows);
  const rowsByCategory = data.categories
    .slice(0, -1)
    .map((_, index) => stateRows.filter((row) => row[2] === index));
  const judged = rowsByCategory.map((rows) => bars(rows));
  const counts = [...judged, events.map((all, bar) => Math.max(0, all - sum(judged.map((row) => row[bar]))))];
  const severe = counts.filter((_, index) => data.categories[index].role === 'severe');
  const stateCount = data.categories.filter(({ role }) => role === 'mild' || role === 'severe').length;
  const isShown = (timeS: number): boolean =>
    Math.round(timeS * 1e6) >= fromUs && Math.round(timeS * 1e6) < toUs;
  const axis = { startS: (first * widthUs) / 1e6, widthS: widthUs / 1e6 };
  return {
    ...rest,
    rangeS: [fromUs / 1e6, toUs / 1e6],
    events: sum(events),
    energyEu: sum(eventRows.map((row) => row[2])),
    loudestDb: eventRows.reduce(
      (top: number | null, [, , , db]) => (top === null ? db : Math.max(top, db ?? top)),
      null,
    ),
    categories: data.categories.map((category, index) => ({ ...category, events: sum(counts[index]) })),
    hits: zoom
      ? columnsOf(data.hits.timeS.flatMap((timeS, i) => (isShown(timeS) ? hitAt(data.hits, i) : [])))
      : data.hits,
    alarms: zoom ? data.alarms.filter(({ timeS }) => isShown(timeS)) : data.alarms,
    trend: { ...axis, events, severe: events.map((_, bar) => sum(severe.map((row) => row[bar]))) },
    activity: {
      ...axis,
      counts,
      content: rowsByCategory.slice(0, stateCount).map((rows) => accumulated(bars(rows, (row) => row[3]))),
      diagnoses: [...Map.groupBy(inView(diagnosisBins), (row) => row[2])].sort(byKey).map(([task, rows]) => ({
        task,
        labels: [...Map.groupBy(rows, (row) => row[3])]
          .sort(byKey)
          .map(([label, own]) => ({ label, counts: bars(own) })),
      })),
    },
  };
}

/** A zoom takes whole bins, so that the counts are true for the range that it shows. */
function rangeUsOf({ rangeS, binUs }: SensorData, zoom: RangeS | undefined): [number, number] {
  const [fromUs, toUs] = rangeS.map((timeS) => Math.round(timeS * 1e6));
  if (!zoom) return [fromUs, toUs];
  const lowUs = Math.max(fromUs, Math.floor((zoom[0] * 1e6) / binUs) * binUs);
  return [lowUs, Math.max(lowUs, Math.min(toUs, Math.ceil((zoom[1] * 1e6) / binUs) * binUs))];
}

function accumulated(values: readonly number[]): number[] {
  let total = 0;
  return values.map((value) => {
    total += value;
    return total;
  });
}

function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

function byKey([a]: [string, unknown], [b]: [string, unknown]): number {
  return a < b ? -1 : 1;
}

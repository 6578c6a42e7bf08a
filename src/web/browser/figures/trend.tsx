/** The small figures in a table's rows. */
import type { JSX } from 'preact';
import type { CountedCategory, Trend, Values } from '../../views.ts';
import { FAINT, looksOf, VERMILION } from '../charts/palette.ts';
import { duration, percent, whole } from '../format.ts';
import { labelOf, totalOf } from './layers.ts';

/** Events over time, with the severe ones in colour. */
export function Sparkline({ events, severe, widthS }: Trend): JSX.Element {
  const most = Math.max(1, ...events.map(Number));
  const bars = (counts: Values): string =>
    counts.map((count, bin) => (count ? `M${bin} 1v${(-count / most).toFixed(2)}h.8V1z` : '')).join('');
  const label = `${whole(totalOf(events))} events in ${duration(widthS * events.length)}, ${whole(totalOf(severe))} of them severe`;
  return (
    <svg
      class="sparkline"
      viewBox={`0 0 ${Math.max(events.length, 40)} 1`}
      preserveAspectRatio="none"
      role="img"
    >
      <title>{label}</title>
      <path d={bars(events)} fill={FAINT} />
      <path d={bars(severe)} fill={VERMILION} />
    </svg>
  );
}

/** The share of each category. */
export function ShareBar({ categories }: { categories: readonly CountedCategory[] }): JSX.Element {
  const looks = looksOf(categories);
  const counts = categories.map(({ events }) => events);
  const total = totalOf(counts);
  const shares = categories
    .filter(({ events }) => events > 0)
    .map((c) => `${labelOf(c)} ${percent(c.events / total)}`);
  return (
    <svg class="share-bar" viewBox={`0 0 ${total} 1`} preserveAspectRatio="none" role="img">
      <title>{shares.join(', ')}</title>
      {counts.map((count, index) => (
        <rect
          key={index}
          x={totalOf(counts.slice(0, index))}
          width={count}
          height={1}
          fill={looks[index].colour}
        />
      ))}
    </svg>
  );
}

import type { JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { RangeQuery } from '../../live-views.ts';

const CHOICES: Record<string, RangeQuery> = {
  'Whole history': {},
  Week: { last: 7 * 86_400 },
  Day: { last: 86_400 },
  Latest: { last: 300 },
};

interface Props {
  chosen: RangeQuery;
  /** Undated data has no calendar. */
  isDated: boolean;
  onChoose(range: RangeQuery): void;
}

export function RangeChoice({ chosen, isDated, onChoose }: Props): JSX.Element {
  const choices = Object.entries(CHOICES).filter(([, { last = 0 }]) => isDated || last < 86_400);
  return (
    <fieldset class="choices" aria-label="Time shown">
      {choices.map(([name, range]) => (
        <button
          key={name}
          type="button"
          aria-pressed={chosen.from === undefined && chosen.last === range.last}
          onClick={() => onChoose(range)}
        >
          {name}
        </button>
      ))}
      {isDated && <DayChoice chosen={chosen} onChoose={onChoose} />}
    </fieldset>
  );
}

/** The field keeps what is typed by itself, as the page is drawn anew each second. */
function DayChoice({ chosen, onChoose }: Omit<Props, 'isDated'>): JSX.Element {
  const field = useRef<HTMLInputElement>(null);
  useEffect(() => {
    if (chosen.from === undefined && field.current) field.current.value = '';
  }, [chosen]);
  const choose = (day: string): void => {
    // In the browser's zone, where a day may have 23 or 25 hours.
    const [start, end] = [new Date(`${day}T00:00`), new Date(`${day}T24:00`)];
    if (start.getFullYear() >= 1971) onChoose({ from: start.getTime() / 1000, to: end.getTime() / 1000 });
  };
  return (
    <input
      ref={field}
      type="date"
      max="2200-01-01"
      aria-label="One day"
      onChange={({ currentTarget }) => choose(currentTarget.value)}
    />
  );
}

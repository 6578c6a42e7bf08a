/** Lets the reader point at an event in a figure and open it, by mouse, finger or arrow keys. */
import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import type uPlot from 'uplot';
import type { Values } from '../../views.ts';

const REACH_PX = 24;
const STEPS: Record<string, number> = {
  ArrowRight: 1,
  ArrowLeft: -1,
  PageDown: 25,
  PageUp: -25,
  End: Infinity,
  Home: -Infinity,
};

export interface Targets {
  readonly ids: readonly string[];
  readonly x: readonly number[];
  readonly y: Values;
  describe(index: number): string;
  open(index: number): void;
}

interface Props {
  title: string;
  plot: uPlot | undefined;
  targets: Targets | undefined;
  children: ComponentChildren;
}

export function Picker({ title, plot, targets, children }: Props): JSX.Element {
  // By id, because indices shift as live events come and go.
  const [chosenId, choose] = useState<string>();
  if (!plot || !targets) return <div class="picker">{children}</div>;
  const chosen = chosenId === undefined ? -1 : targets.ids.indexOf(chosenId);

  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key === 'Enter' && chosen >= 0) targets.open(chosen);
    else if (Object.hasOwn(STEPS, event.key)) {
      const inView = [...targets.ids.keys()].filter((index) => placeOf(plot, targets, index));
      const next = inView.indexOf(chosen) + STEPS[event.key];
      choose(targets.ids[inView[Math.max(0, Math.min(inView.length - 1, next))]]);
    } else return;
    event.preventDefault();
  };
  const onClick = (event: MouseEvent): void => {
    const index = nearest(plot, targets, event);
    if (index >= 0) targets.open(index);
  };
  const place = chosen >= 0 ? placeOf(plot, targets, chosen) : undefined;
  return (
    <div
      class={`picker ${place ? 'pointing' : ''}`}
      role="application"
      // biome-ignore lint/a11y/noNoninteractiveTabindex: the arrow keys work here, as the role says.
      tabIndex={0}
      aria-label={`${title}. The arrow keys choose an event, and Enter opens it.`}
      onKeyDown={onKeyDown}
      onClick={onClick}
      onMouseMove={(event) => choose(targets.ids[nearest(plot, targets, event)])}
      onMouseLeave={() => choose(undefined)}
      onBlur={() => choose(undefined)}
    >
      {children}
      <output
        class={`ring ${place && place[0] > plot.over.clientWidth / 2 ? 'flipped' : ''}`}
        hidden={!place}
        style={
          place && {
            left: `${plot.over.offsetLeft + place[0]}px`,
            top: `${plot.over.offsetTop + place[1]}px`,
          }
        }
      >
        <span>{place && targets.describe(chosen)}</span>
      </output>
    </div>
  );
}

/** Pixels from the corner of the plotting area, or undefined outside it. */
function placeOf(plot: uPlot, { x, y }: Targets, index: number): [number, number] | undefined {
  const { min = 0, max = 0 } = plot.scales.x;
  const value = y[index];
  if (value === null || x[index] < min || x[index] > max) return undefined;
  return [plot.valToPos(x[index], 'x'), plot.valToPos(value, 'y')];
}

function nearest(plot: uPlot, targets: Targets, { clientX, clientY }: MouseEvent): number {
  const { left, top } = plot.over.getBoundingClientRect();
  let [best, bestPx] = [-1, REACH_PX];
  for (const index of targets.ids.keys()) {
    const place = placeOf(plot, targets, index);
    const distancePx = place ? Math.hypot(left + place[0] - clientX, top + place[1] - clientY) : Infinity;
    if (distancePx < bestPx) [best, bestPx] = [index, distancePx];
  }
  return best;
}

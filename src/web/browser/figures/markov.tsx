/** The Markov chain as a diagram, as in the autoencoder paper's Figure 9, with its forecast. */

import type { JSX } from 'preact';
import type { Transition } from '../../../records/generated.ts';
import type { Category } from '../../views.ts';
import { Figure } from '../charts/chart.tsx';
import { Named } from '../charts/legend.tsx';
import { looksOf, MUTED, VERMILION } from '../charts/palette.ts';
import { counted, percent } from '../format.ts';
import { labelOf, totalOf } from './layers.ts';
import { number, Table, text } from './table.tsx';

type Vector = readonly [x: number, y: number];

const NODE_RADIUS = 22;
/** Among more than two states, thinner arrows would only clutter. */
const SMALLEST_SHOWN = 0.02;

export function Markov({
  chain,
  categories,
}: {
  chain: Transition;
  categories: readonly Category[];
}): JSX.Element {
  const { counts, probabilities, stationary, forecast, forecastSteps } = chain;
  const looks = looksOf(categories);
  const total = totalOf(counts.flat());
  const isPair = counts.length <= 2;
  const places = counts.map((_, rank) =>
    towards([0, 0], Math.PI * (1 + (2 * rank) / counts.length), isPair ? 85 : 105),
  );
  const arrows = probabilities
    .flatMap((row, from) => row.map((probability, to) => ({ from, to, probability })))
    .filter(({ probability }) => probability > (isPair ? 0 : SMALLEST_SHOWN));
  const description = arrows.map(
    ({ from, to, probability }) => `${from} to ${to}: ${probability.toFixed(2)}`,
  );
  return (
    <Figure
      title="Markov chain"
      note={`Over the last ${counted(total, 'transition')}. The ring marks the latest state.`}
    >
      <svg
        class="markov"
        viewBox={isPair ? '-200 -62 400 124' : '-215 -190 430 380'}
        role="img"
        aria-label={description.join(', ')}
      >
        {arrows.map(({ from, to, probability }) => (
          <Arrow
            key={`${from} ${to}`}
            curve={
              from === to ? loopAt(places[from]) : bowBetween(places[from], places[to], isPair ? 0.55 : 0.22)
            }
            probability={probability}
            colour={to > from && categories[to].role === 'severe' ? VERMILION : MUTED}
          />
        ))}
        {places.map(([x, y], rank) => (
          <g key={rank} transform={`translate(${x} ${y})`}>
            {rank === chain.to && <circle r={NODE_RADIUS + 1} class="latest" />}
            <circle r={NODE_RADIUS - 4} fill="#fff" stroke={looks[rank].colour} stroke-width={5} />
            <text class="rank">{rank}</text>
          </g>
        ))}
      </svg>
      <Table<number>
        rows={[...counts.keys()]}
        columns={[
          text('State', (rank) => (
            <Named look={looks[rank]}>
              {rank}: {labelOf(categories[rank])}
            </Named>
          )),
          number('Share', (rank) => percent(totalOf(counts.map((row) => row[rank])) / total)),
          number(`In ${counted(forecastSteps, 'event')}`, (rank) => percent(forecast[rank])),
          number('Long run', (rank) => percent(stationary[rank])),
        ]}
      />
    </Figure>
  );
}

/** A cubic Bézier curve, and where its label stands. */
interface Curve {
  readonly points: readonly [start: Vector, Vector, Vector, tip: Vector];
  readonly label: Vector;
}

function Arrow({
  curve,
  probability,
  colour,
}: {
  curve: Curve;
  probability: number;
  colour: string;
}): JSX.Element {
  const [start, first, second, tip] = curve.points;
  const width = 1 + 8 * probability;
  const back = angleOf(tip, second);
  const neck = towards(tip, back, 6 + width);
  const [left, right] = [1, -1].map((side) => towards(neck, back + (side * Math.PI) / 2, 3 + 0.8 * width));
  return (
    <g>
      <path d={`M${start}C${first} ${second} ${neck}`} fill="none" stroke={colour} stroke-width={width} />
      <path d={`M${tip}L${left}L${right}z`} fill={colour} />
      <text x={curve.label[0]} y={curve.label[1]}>
        {probability.toFixed(2)}
      </text>
    </g>
  );
}

function bowBetween(from: Vector, to: Vector, bend: number): Curve {
  const angle = angleOf(from, to);
  const reach = Math.hypot(to[0] - from[0], to[1] - from[1]) / 2.5;
  const [out, into] = [angle - bend, angle + Math.PI + bend];
  const [first, second] = [towards(from, out, reach), towards(to, into, reach)];
  // Off the middle, where the arrows across a ring of states would share their labels' places.
  const share = bend > 0.5 ? 0.5 : 0.1;
  const near: Vector = [first[0] + share * (second[0] - first[0]), first[1] + share * (second[1] - first[1])];
  return {
    points: [towards(from, out, NODE_RADIUS + 3), first, second, towards(to, into, NODE_RADIUS + 3)],
    label: towards(near, angle - Math.PI / 2, 11),
  };
}

function loopAt(place: Vector): Curve {
  const outward = angleOf([0, 0], place);
  const at = (turn: number, distance: number): Vector => towards(place, outward + turn, distance);
  return {
    points: [at(-0.6, NODE_RADIUS + 3), at(-0.6, 90), at(0.6, 90), at(0.6, NODE_RADIUS + 3)],
    label: at(0, 83),
  };
}

function angleOf(from: Vector, to: Vector): number {
  return Math.atan2(to[1] - from[1], to[0] - from[0]);
}

function towards([x, y]: Vector, angle: number, distance: number): Vector {
  return [x + distance * Math.cos(angle), y + distance * Math.sin(angle)];
}

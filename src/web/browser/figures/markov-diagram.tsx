/** States on a ring, with arrows as wide as their probabilities. */
import type { JSX } from 'preact';
import type { Transition } from '../../../records/generated.ts';
import type { Category } from '../../views.ts';
import { looksOf, MUTED, VERMILION } from '../charts/palette.ts';

type Vector = readonly [x: number, y: number];

/** Among more states the arrows cross, and their numbers need a table. */
export const MAX_LABELLED_STATES = 3;
const NODE_RADIUS = 22;
const RING_RADIUS = 90;

export function worsens(categories: readonly Category[], from: number, to: number): boolean {
  return to > from && categories[to].role === 'severe';
}

export function MarkovDiagram({
  chain,
  categories,
}: {
  chain: Transition;
  categories: readonly Category[];
}): JSX.Element {
  const { probabilities, to: latest } = chain;
  const count = probabilities.length;
  const looks = looksOf(categories);
  const isLabelled = count <= MAX_LABELLED_STATES;
  const places = probabilities.map((_, rank) =>
    towards([0, 0], Math.PI * (1 + (2 * rank) / count), RING_RADIUS),
  );
  const arrows = probabilities
    .flatMap((row, from) => row.map((probability, to) => ({ from, to, probability })))
    .filter(({ probability }) => probability > 0);
  const box = count <= 2 ? '-190 -60 380 120' : isLabelled ? '-205 -160 380 320' : '-155 -155 310 310';
  const description = arrows.map(
    ({ from, to, probability }) => `${from} to ${to}: ${probability.toFixed(2)}`,
  );
  return (
    <svg class="markov" viewBox={box} role="img" aria-label={description.join(', ')}>
      {arrows.map(({ from, to, probability }) => (
        <Arrow
          key={`${from} ${to}`}
          curve={
            from === to ? loopAt(places[from]) : bowBetween(places[from], places[to], count <= 2 ? 0.55 : 0.2)
          }
          probability={probability}
          colour={worsens(categories, from, to) ? VERMILION : MUTED}
          isLabelled={isLabelled}
        />
      ))}
      {places.map(([x, y], rank) => (
        <g key={rank} transform={`translate(${x} ${y})`}>
          {rank === latest && <circle r={NODE_RADIUS + 1} class="latest" />}
          <circle r={NODE_RADIUS - 4} fill="#fff" stroke={looks[rank].colour} stroke-width={5} />
          <text class="rank">{rank}</text>
        </g>
      ))}
    </svg>
  );
}

/** A cubic Bézier curve, and where its label stands. */
interface Curve {
  readonly points: readonly [start: Vector, Vector, Vector, tip: Vector];
  readonly label: Vector;
}

interface ArrowProps {
  curve: Curve;
  probability: number;
  colour: string;
  isLabelled: boolean;
}

function Arrow({ curve, probability, colour, isLabelled }: ArrowProps): JSX.Element {
  const [start, first, second, tip] = curve.points;
  const width = 0.5 + 9 * probability;
  const back = angleOf(tip, second);
  const neck = towards(tip, back, 6 + width);
  const [left, right] = [1, -1].map((side) => towards(neck, back + (side * Math.PI) / 2, 2.5 + 0.8 * width));
  return (
    <g opacity={isLabelled ? 1 : 0.2 + 2 * probability}>
      <path d={`M${start}C${first} ${second} ${neck}`} fill="none" stroke={colour} stroke-width={width} />
      <path d={`M${tip}L${left}L${right}z`} fill={colour} />
      {isLabelled && (
        <text x={curve.label[0]} y={curve.label[1]}>
          {probability.toFixed(2)}
        </text>
      )}
    </g>
  );
}

function bowBetween(from: Vector, to: Vector, bend: number): Curve {
  const angle = angleOf(from, to);
  const reach = Math.hypot(to[0] - from[0], to[1] - from[1]) / 2.5;
  const [out, into] = [angle - bend, angle + Math.PI + bend];
  const [first, second] = [towards(from, out, reach), towards(to, into, reach)];
  const middle: Vector = [(first[0] + second[0]) / 2, (first[1] + second[1]) / 2];
  return {
    points: [towards(from, out, NODE_RADIUS + 3), first, second, towards(to, into, NODE_RADIUS + 3)],
    label: towards(middle, angle - Math.PI / 2, 11),
  };
}

function loopAt(place: Vector): Curve {
  const outward = angleOf([0, 0], place);
  const at = (turn: number, distance: number): Vector => towards(place, outward + turn, distance);
  return {
    points: [at(-0.6, NODE_RADIUS + 3), at(-0.6, 80), at(0.6, 80), at(0.6, NODE_RADIUS + 3)],
    label: at(0, 78),
  };
}

function angleOf(from: Vector, to: Vector): number {
  return Math.atan2(to[1] - from[1], to[0] - from[0]);
}

function towards([x, y]: Vector, angle: number, distance: number): Vector {
  return [x + distance * Math.cos(angle), y + distance * Math.sin(angle)];
}

/** The position of a source from the times at which its wave reached several sensors. Lengths are in metres. */

export type Coordinates = readonly [x: number, y: number];

export interface Arrival {
  readonly at: Coordinates;
  /** The arrival time after any common instant, times the wave speed. */
  readonly path: number;
}

interface Fix {
  readonly at: Coordinates;
  /** The RMS misfit of the paths. */
  readonly residual: number;
}

/** Sensors nearer to a line than this share of their spread cannot tell its two sides apart. */
const COLLINEAR_SHARE = 0.01;
const GRID_STEPS = 12;
const MAX_ITERATIONS = 100;

export function distance(a: Coordinates, b: Coordinates): number {
  return Math.sqrt((a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2);
}

export function farthestPair(points: readonly Coordinates[]): [Coordinates, Coordinates] {
  let pair: [Coordinates, Coordinates] = [points[0], points[0]];
  for (const a of points) for (const b of points) if (distance(a, b) > distance(...pair)) pair = [a, b];
  return pair;
}

export function areCollinear(points: readonly Coordinates[]): boolean {
  const [a, b] = farthestPair(points);
  const limit = COLLINEAR_SHARE * distance(a, b) ** 2;
  return points.every(([x, y]) => Math.abs((x - a[0]) * (b[1] - a[1]) - (y - a[1]) * (b[0] - a[0])) <= limit);
}

/** The least-squares point on the sensors' line. Null at or past an outer sensor, where all points fit alike. */
export function locateOnLine(arrivals: readonly Arrival[]): Fix | null {
  const [from, to] = farthestPair(arrivals.map(({ at }) => at));
  const length = distance(from, to);
  const sorted = arrivals
    .map(({ at, path }) => ({ along: distance(from, at), path }))
    .sort((a, b) => a.along - b.along);
  let best: Fix | null = null;
  // Between two neighbours the paths are linear in the position, so each span has a closed form.
  for (let split = 1; split < sorted.length; split++) {
    const before = mean(sorted.slice(0, split).map(({ along, path }) => path + along));
    const after = mean(sorted.slice(split).map(({ along, path }) => path - along));
    const along = Math.max(sorted[split - 1].along, Math.min((before - after) / 2, sorted[split].along));
    const share = along / length;
    const fix = fixAt([from[0] + share * (to[0] - from[0]), from[1] + share * (to[1] - from[1])], arrivals);
    if (best === null || fix.residual < best.residual) best = fix;
  }
  const isInside = best && Math.min(distance(best.at, from), distance(best.at, to)) > 1e-6 * length;
  return isInside ? best : null;
}

/**
 * The least-squares point on the sensors' plane. Null if they are in line, or if it lies farther from their
 * centre than twice their spread: from there the arrivals give a direction, but hardly a distance.
 */
export function locateOnPlane(arrivals: readonly Arrival[]): Fix | null {
  const sensors = arrivals.map(({ at }) => at);
  if (areCollinear(sensors)) return null;
  const spread = distance(...farthestPair(sensors));
  const centre: Coordinates = [mean(sensors.map(([x]) => x)), mean(sensors.map(([, y]) => y))];
  const first = arrivals.reduce((a, b) => (b.path < a.path ? b : a)).at;
  // The misfit has local minima, and a sharp point at each sensor, so the search starts from several places.
  const starts: Coordinates[] = [
    centre,
    bestOnGrid(arrivals, centre, spread),
    bestOnGrid(arrivals, first, spread / 4),
    [first[0] + (centre[0] - first[0]) / 20, first[1] + (centre[1] - first[1]) / 20],
  ];
  // Three sensors can leave two points that fit exactly. The one nearer to them is taken.
  const cost = ({ at, residual }: Fix): number => residual + 1e-5 * distance(at, centre);
  const best = starts
    .map((start) => descend(fixAt(start, arrivals), arrivals, spread))
    .reduce((a, b) => (cost(b) < cost(a) ? b : a));
  return distance(best.at, centre) <= 2 * spread ? best : null;
}

/** The unknown time of emission drops out as the mean misfit. */
function fixAt(at: Coordinates, arrivals: readonly Arrival[]): Fix {
  const origin = arrivals[0].path - distance(at, arrivals[0].at);
  let sum = 0;
  let squares = 0;
  for (const arrival of arrivals) {
    const misfit = arrival.path - distance(at, arrival.at) - origin;
    sum += misfit;
    squares += misfit * misfit;
  }
  return { at, residual: Math.sqrt(Math.max(0, squares / arrivals.length - (sum / arrivals.length) ** 2)) };
}

function bestOnGrid(arrivals: readonly Arrival[], centre: Coordinates, reach: number): Coordinates {
  let best = fixAt(centre, arrivals);
  const offset = (step: number): number => reach * ((2 * step + 1) / GRID_STEPS - 1);
  for (let row = 0; row < GRID_STEPS; row++) {
    for (let column = 0; column < GRID_STEPS; column++) {
      const fix = fixAt([centre[0] + offset(column), centre[1] + offset(row)], arrivals);
      if (fix.residual < best.residual) best = fix;
    }
  }
  return best.at;
}

/** Levenberg–Marquardt. */
function descend(start: Fix, arrivals: readonly Arrival[], spread: number): Fix {
  let best = start;
  for (let i = 0, damping = 1e-3; i < MAX_ITERATIONS; i++) {
    const next = fixAt(step(best.at, arrivals, damping), arrivals);
    if (distance(next.at, best.at) < 1e-8 * spread) break;
    damping *= next.residual < best.residual ? 0.2 : 5;
    if (next.residual < best.residual) best = next;
  }
  return best;
}

/** Regresses the misfits on the directions from the sensors, which are the slopes of the distances. */
function step([x, y]: Coordinates, arrivals: readonly Arrival[], damping: number): Coordinates {
  const ranges = arrivals.map(({ at }) => distance([x, y], at) || Number.MIN_VALUE);
  const slopesX = centred(arrivals.map(({ at }, i) => (x - at[0]) / ranges[i]));
  const slopesY = centred(arrivals.map(({ at }, i) => (y - at[1]) / ranges[i]));
  const misfits = arrivals.map(({ path }, i) => path - ranges[i]);
  const xx = dot(slopesX, slopesX) + damping;
  const yy = dot(slopesY, slopesY) + damping;
  const xy = dot(slopesX, slopesY);
  const pullX = dot(slopesX, misfits);
  const pullY = dot(slopesY, misfits);
  const determinant = xx * yy - xy * xy;
  return [x + (yy * pullX - xy * pullY) / determinant, y + (xx * pullY - xy * pullX) / determinant];
}

function mean(values: readonly number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}

function centred(values: readonly number[]): number[] {
  const centre = mean(values);
  return values.map((value) => value - centre);
}

function dot(a: readonly number[], b: readonly number[]): number {
  return a.reduce((sum, value, i) => sum + value * b[i], 0);
}

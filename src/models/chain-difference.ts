/** How far two sets of a Markov chain's transition counts differ, beyond a move toward the upper states. */
import type { Matrix } from './markov-chain.ts';

export interface Difference {
  /** The log-likelihood ratio of two chains against one. Twice this is chi-squared if they are one. */
  readonly nats: number;
  readonly degreesOfFreedom: number;
  /** The step whose probability has changed most surely. */
  readonly step: { from: number; to: number; before: number; now: number };
}

export function differenceOf(before: Matrix, now: Matrix, upperFrom: number): Difference {
  let nats = 0;
  let degreesOfFreedom = 0;
  let clearest = { nats: -1, from: 0, to: 0, before: 0, now: 0 };
  for (const [from, counts] of now.entries()) {
    const [usual, recent] = [sum(before[from]), sum(counts)];
    if (usual === 0 || recent === 0) continue;
    const shareOf = (row: number[]): number => sum(row.slice(upperFrom)) / sum(row);
    // A rise of the upper states is another rule's business, so each side is then compared within itself.
    const states = [...counts.keys()].filter((to) => before[from][to] + counts[to] > 0);
    const groups =
      shareOf(counts) > shareOf(before[from])
        ? [states.filter((to) => to < upperFrom), states.filter((to) => to >= upperFrom)]
        : [states];
    degreesOfFreedom += states.length - 1;
    for (const group of groups) {
      const [a, b] = [before[from], counts].map((row) => sum(group.map((to) => row[to])));
      for (const to of group) {
        const pooled = (before[from][to] + counts[to]) / (a + b);
        const part = divergence(before[from][to], a * pooled) + divergence(counts[to], b * pooled);
        nats += part;
        if (part > clearest.nats)
          clearest = { nats: part, from, to, before: before[from][to] / usual, now: counts[to] / recent };
      }
    }
  }
  return { nats, degreesOfFreedom, step: clearest };
}

/** The ratio that one chain passes by chance no more than once in so many tests (Laurent and Massart's bound). */
export function natsExceededOnceIn(tests: number, degreesOfFreedom: number): number {
  const rarity = Math.log(Math.max(tests, 1));
  return degreesOfFreedom / 2 + Math.sqrt(degreesOfFreedom * rarity) + rarity;
}

/** A cell's part of the ratio, in a form that is never negative. */
function divergence(count: number, expected: number): number {
  return (count > 0 ? count * Math.log(count / expected) : 0) - count + expected;
}

function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

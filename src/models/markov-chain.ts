/** A Markov chain over damage states, estimated from counts of transitions. */

export type Matrix = number[][];

// 2^20 steps: far longer than a chain from any window takes to mix.
const LONG_RUN_SQUARINGS = 20;
/** Squaring squares the error too, so a change this small leaves none. */
const SETTLED = 1e-9;

/** Equation 9 of the first paper. A state that was never left has a row of zeros. */
export function transitionProbabilities(counts: Matrix): Matrix {
  return counts.map(shares);
}

/** The probability of each state, `steps` events after one in the state `from`. */
export function forecast(counts: Matrix, from: number, steps: number): number[] {
  let distribution = counts.map((_, state): number => (state === from ? 1 : 0));
  let power = completeChain(counts);
  for (let rest = steps; rest > 0; rest >>= 1) {
    if (rest & 1) distribution = multiply(distribution, power, counts.length);
    if (rest > 1) power = multiply(power, power, counts.length);
  }
  return distribution;
}

/** The share of events that each state takes in the long run, starting in the state `from`. */
export function stationaryShares(counts: Matrix, from: number): number[] {
  const size = counts.length;
  let power = completeChain(counts);
  // Staying put half the time keeps the shares, and stops a chain that alternates from swinging for ever.
  for (let i = 0; i < power.length; i++) power[i] = (power[i] + (i % (size + 1) === 0 ? 1 : 0)) / 2;
  for (let i = 0, settled = false; i < LONG_RUN_SQUARINGS && !settled; i++) {
    const last = power;
    power = multiply(last, last, size);
    settled = power.every((p, at) => Math.abs(p - last[at]) < SETTLED);
  }
  return shares(power.slice(from * size, (from + 1) * size));
}

/** A state that was never left is taken to lead where the others do. Staying would make it look permanent. */
function completeChain(counts: Matrix): number[] {
  const arrivals = (): number[] => counts.map((_, to) => counts.reduce((sum, row) => sum + row[to], 0));
  const chain: number[] = [];
  for (const row of counts) chain.push(...shares(row.some((count) => count > 0) ? row : arrivals()));
  return chain;
}

function shares(row: readonly number[]): number[] {
  const total = row.reduce((sum, value) => sum + value, 0);
  return row.map((value) => (total > 0 ? value / total : 0));
}

/** Both matrices have rows of `size`, laid end to end. */
function multiply(left: readonly number[], right: readonly number[], size: number): number[] {
  const product: number[] = [];
  for (let row = 0; row < left.length; row += size) {
    for (let column = 0; column < size; column++) {
      let sum = 0;
      for (let k = 0; k < size; k++) sum += left[row + k] * right[k * size + column];
      product.push(sum);
    }
  }
  return product;
}

/** A Markov chain over damage states, estimated from counts of transitions. */

export type Matrix = number[][];

// 2^20 steps: far longer than a chain from any window takes to mix.
const LONG_RUN_SQUARINGS = 20;

/** Equation 9 of the first paper. A state that was never left has a row of zeros. */
export function transitionProbabilities(counts: Matrix): Matrix {
  return counts.map(shares);
}

/** The probability of each state, `steps` events after one in the state `from`. */
export function forecast(counts: Matrix, from: number, steps: number): number[] {
  let distribution = [counts.map((_, state): number => (state === from ? 1 : 0))];
  let power = completeChain(counts);
  for (let rest = steps; rest > 0; rest >>= 1) {
    if (rest & 1) distribution = multiply(distribution, power);
    power = multiply(power, power);
  }
  return distribution[0];
}

/** The share of events that each state takes in the long run, starting in the state `from`. */
export function stationaryShares(counts: Matrix, from: number): number[] {
  // Staying put half the time keeps the shares, and stops a chain that alternates from swinging for ever.
  let power = completeChain(counts).map((row, i) => row.map((p, j) => (i === j ? p + 1 : p) / 2));
  for (let i = 0; i < LONG_RUN_SQUARINGS; i++) power = multiply(power, power);
  return shares(power[from]);
}

/** A state that was never left is taken to lead where the others do. Staying would make it look permanent. */
function completeChain(counts: Matrix): Matrix {
  const [arrivals] = multiply([counts.map(() => 1)], counts);
  return counts.map((row) => shares(row.some((count) => count > 0) ? row : arrivals));
}

function shares(row: readonly number[]): number[] {
  const total = row.reduce((sum, value) => sum + value, 0);
  return row.map((value) => (total > 0 ? value / total : 0));
}

function multiply(left: Matrix, right: Matrix): Matrix {
  return left.map((row) =>
    row.map((_, j) => {
      let sum = 0;
      for (let k = 0; k < row.length; k++) sum += row[k] * right[k][j];
      return sum;
    }),
  );
}

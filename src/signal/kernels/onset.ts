// Akaike's criterion for the start of a burst: see ../onset.ts.

/** The fewest samples that a variance is taken from. */
const MARGIN = 4;

// The search in progress.
let energies: usize = 0;
let end = 0;
/** Keeps the logarithm finite where the samples before the burst are all equal. */
let leastPower = 0.0;
let onset = 0;
let best = 0.0;

/** `room` takes `count` + 1 doubles. */
export function pickOnset(floats: usize, count: i32, room: usize): i32 {
  energies = room;
  let mean = 0.0;
  for (let i = 0; i < count; i++) mean += load<f32>(floats + 4 * i);
  mean /= count;
  let peak = 0;
  let peakSquare = 0.0;
  store<f64>(room, 0);
  for (let i = 0, energy = 0.0; i < count; i++) {
    const deviation = load<f32>(floats + 4 * i) - mean;
    const square = deviation * deviation;
    energy += square;
    store<f64>(room + 8 * i, energy, 8);
    if (square > peakSquare) {
      peakSquare = square;
      peak = i;
    }
  }
  end = min(count, peak + 4 * MARGIN);
  leastPower = peakSquare * 1e-12;
  onset = 0;
  // A split has to earn its extra parameters.
  best = end * Math.log(energyBefore(end) / end + leastPower) - 2 * MARGIN;
  const last = min(peak, end - MARGIN);
  if (last >= MARGIN) search(MARGIN, last, consider(MARGIN), consider(last));
  return onset;
}

function energyBefore(split: i32): f64 {
  return load<f64>(energies + 8 * split);
}

function criterion(split: i32, energy: f64): f64 {
  const rest = end - split;
  return (
    split * Math.log(energy / split + leastPower) +
    rest * Math.log((energyBefore(end) - energy) / rest + leastPower)
  );
}

function consider(split: i32): f64 {
  const energy = energyBefore(split);
  const value = criterion(split, energy);
  if (value < best && (energyBefore(end) - energy) / (end - split) > energy / split) {
    best = value;
    onset = split;
  }
  return value;
}

/**
 * The criterion is concave in its two arguments, so between two splits it stays above the least of its four
 * corner values. That rules out most splits without taking their logarithms.
 */
function search(low: i32, high: i32, atLow: f64, atHigh: f64): void {
  if (high - low < 2) return;
  const mayHoldBest =
    min(atLow, atHigh) <= best ||
    criterion(high, energyBefore(low)) < best ||
    criterion(low, energyBefore(high)) < best;
  if (!mayHoldBest) return;
  const middle = (low + high) >> 1;
  const atMiddle = consider(middle);
  search(middle, high, atMiddle, atHigh);
  search(low, middle, atLow, atMiddle);
}

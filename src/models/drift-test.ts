/**
 * A sequential test for a chain of two states, not severe (0) and severe (1), moving toward the severe one:
 * a bank of CUSUMs (Page's test), each for one shift in the log-odds that the next event is severe.
 */

const SHIFTS = [0.4, 0.9, 1.8];
const MIN_THRESHOLD = 6;
/** Evidence beyond this many thresholds is dropped, so that a chain that recovers is soon seen to. */
const MAX_EVIDENCE = 2;

/** Counts of the transitions 0→0, 0→1, 1→0 and 1→1. */
type ChainCounts = readonly number[];

export interface Cusum {
  /** What each kind of transition adds to the evidence: its log-likelihood ratio over the threshold. */
  readonly steps: readonly number[];
  evidence: number;
}

/** The chance that the next event is severe, after one that is not and after one that is. */
export function severeChances(counts: ChainCounts): [number, number] {
  const chance = (from: number): number =>
    (counts[2 * from + 1] + 0.5) / (counts[2 * from] + counts[2 * from + 1] + 1);
  return [chance(0), chance(1)];
}

/** `tolerance` is the wander of the baseline, in log-odds, that is not drift. */
export function newBank(baseline: ChainCounts, eventsPerFalseAlarm: number, tolerance: number): Cusum[] {
  const chances = severeChances(baseline);
  const visits = [baseline[0] + baseline[1] + 1, baseline[2] + baseline[3] + 1];
  const information = visits[0] * chances[0] * (1 - chances[0]) + visits[1] * chances[1] * (1 - chances[1]);
  const ratios = (from: number, to: number): number[] =>
    chances.flatMap((chance) => {
      const [usual, drifted] = [shifted(chance, from), shifted(chance, to)];
      return [Math.log((1 - drifted) / (1 - usual)), Math.log(drifted / usual)];
    });

  return SHIFTS.map((shift) => {
    // A CUSUM runs for about exp(threshold) / divergence events before a false alarm (Siegmund).
    const divergence = -ratios(0, shift).reduce((sum, ratio, kind) => {
      const chance = kind & 1 ? chances[kind >> 1] : 1 - chances[kind >> 1];
      return sum + (ratio * chance * visits[kind >> 1]) / (visits[0] + visits[1]);
    }, 0);
    const threshold = Math.max(MIN_THRESHOLD, Math.log(SHIFTS.length * eventsPerFalseAlarm * divergence));
    // The baseline has an error of variance 1 / information. Averaged over it, this margin restores the false rate.
    const margin = tolerance + Math.min(threshold / (information * shift), 3);
    return { steps: ratios(margin, margin + shift).map((ratio) => ratio / threshold), evidence: 0 };
  });
}

/** `kind` is the transition's place in `ChainCounts`. */
export function addTransition(bank: readonly Cusum[], kind: number): void {
  for (const cusum of bank) {
    cusum.evidence = Math.min(Math.max(0, cusum.evidence + cusum.steps[kind]), MAX_EVIDENCE);
  }
}

/** The test rejects the baseline when this reaches 1. */
export function evidenceOf(bank: readonly Cusum[]): number {
  return bank.reduce((most, { evidence }) => Math.max(most, evidence), 0);
}

function shifted(chance: number, logOdds: number): number {
  return 1 / (1 + ((1 - chance) / chance) * Math.exp(-logOdds));
}

/**
 * A sequential test for a chain of two states, lower (0) and upper (1), moving toward the upper one:
 * a bank of CUSUMs (Page's test), each for one shift in the log-odds that the next event is upper.
 */

const SHIFTS = [0.4, 0.9, 1.8];
const MIN_THRESHOLD = 6;
/** In log-odds. */
const MAX_MARGIN = 3;

/** Counts of the transitions 0→0, 0→1, 1→0 and 1→1. */
export type ChainCounts = readonly number[];
/** The chance that the next event is upper, after a lower one and after an upper one. */
export type Chances = readonly number[];

export interface Cusum {
  /** What each kind of transition adds to the evidence: its log-likelihood ratio over the threshold. */
  readonly steps: readonly number[];
  evidence: number;
}

export interface Bar {
  /** The sensor's own transitions while it was sound. There may be none yet. */
  readonly baseline: ChainCounts;
  /** The most that counts as sound, however little the baseline says. */
  readonly ceiling: Chances | null;
  /** The least, however low the baseline is. */
  readonly floor: Chances | null;
  readonly eventsPerFalseAlarm: number;
  /** The wander of the baseline, in log-odds, that is not drift. */
  readonly tolerance: number;
}

export function upperChances(counts: ChainCounts): Chances {
  return [0, 1].map((from) => (counts[2 * from + 1] + 0.5) / (counts[2 * from] + counts[2 * from + 1] + 1));
}

/** The steps of each CUSUM in the bank. */
export function stepsOf({ baseline, ceiling, floor, eventsPerFalseAlarm, tolerance }: Bar): number[][] {
  const own = upperChances(baseline);
  const [lower, upper] = own.map(
    (chance, from) => (baseline[2 * from] + baseline[2 * from + 1] + 1) * chance * (1 - chance),
  );
  // The errors of the two chances offset each other, unless a ceiling takes the margin of one away.
  const information = ceiling ? [lower, upper] : [lower + upper, lower + upper];
  const bounded = (chance: number, from: number): number =>
    Math.max(floor?.[from] ?? 0, Math.min(chance, ceiling?.[from] ?? 1));

  return SHIFTS.map((shift) => {
    // A CUSUM runs for about exp(threshold) / divergence events before a false alarm (Siegmund).
    const events = SHIFTS.length * eventsPerFalseAlarm;
    const threshold = Math.max(MIN_THRESHOLD, Math.log(events * divergence(own.map(bounded), shift)));
    const sound = own.map((chance, from) => {
      // The baseline has an error of variance 1 / information. Averaged over it, this margin restores the false rate.
      const margin = Math.min(threshold / (information[from] * shift), MAX_MARGIN);
      return shifted(bounded(shifted(chance, margin), from), tolerance);
    });
    return logRatios(sound, shift).map((ratio) => ratio / threshold);
  });
}

/** The test rejects the baseline when this reaches 1. */
export function evidenceOf(bank: readonly Cusum[]): number {
  return bank.reduce((most, { evidence }) => Math.max(most, evidence), 0);
}

export function logOdds(chance: number): number {
  return Math.log(chance / (1 - chance));
}

export function shifted(chance: number, byLogOdds: number): number {
  return 1 / (1 + Math.exp(-logOdds(chance) - byLogOdds));
}

/** Of the shifted chain to this one, for each kind of transition. */
function logRatios(chances: Chances, shift: number): number[] {
  return chances.flatMap((usual) => {
    const drifted = shifted(usual, shift);
    return [Math.log((1 - drifted) / (1 - usual)), Math.log(drifted / usual)];
  });
}

/** What a transition of this chain takes from that log-likelihood ratio, on average. */
function divergence(chances: Chances, shift: number): number {
  const [up, stay] = chances;
  const upper = up / (up + 1 - stay);
  const shares = [(1 - upper) * (1 - up), (1 - upper) * up, upper * (1 - stay), upper * stay];
  return -logRatios(chances, shift).reduce((sum, ratio, kind) => sum + shares[kind] * ratio, 0);
}

/**
 * One sensor's chain of lower and upper states under the drift test. It starts from the model's chain of sound
 * material, and refines that with the sensor's own transitions for as long as they look sound.
 */
import {
  type Bar,
  type ChainCounts,
  type Chances,
  type Cusum,
  evidenceOf,
  shifted,
  stepsOf,
  upperChances,
} from './drift-test.ts';

/** The baseline is first taken from this many transitions, and renewed at each doubling. */
const FIRST_TRANSITIONS = 16;
/** From this many on, the baseline is the sensor's own. */
const OWN_TRANSITIONS = 500;
export const LEARN_TRANSITIONS = 2000;
const MIN_EVENTS_PER_FALSE_ALARM = 100_000;
/** Evidence from which drift may be under way, so that nothing is adopted as normal. */
export const SUSPICIOUS = 0.5;
const HOUR_S = 3600;
const NO_TRANSITIONS = [0, 0, 0, 0];

export interface SensorChain {
  /** Transitions so far, and the seconds that they took. Null once the baseline is complete. */
  tally: { readonly counts: number[]; seconds: number; lastUs: number | null } | null;
  /** The four counts, then events per second. */
  baseline: number[] | null;
  bank: Cusum[];
  /** What the bank was made for. */
  madeFor: number[];
}

/** A model's chain of sound material, and by how many log-odds a sound sensor may lie over it. */
export interface Prior {
  readonly sound: Chances;
  readonly spread: number;
}

export interface Terms extends Pick<Bar, 'floor' | 'tolerance'> {
  readonly prior: Prior | null;
  /** A person's word that the structure is sound, so that the sensor learns whatever it hears. */
  readonly isSound: boolean;
  readonly learnEvents: number;
  readonly secondsPerFalseAlarm: number;
  /** In place of that. */
  readonly eventsPerFalseAlarm?: number;
}

export function newSensorChain(baseline: number[] | null = null): SensorChain {
  const counts = (baseline ?? NO_TRANSITIONS).slice(0, 4);
  const tally = total(counts) < OWN_TRANSITIONS ? { counts, seconds: 0, lastUs: null } : null;
  return { tally, baseline, bank: [], madeFor: [] };
}

/** A transition's place in `ChainCounts`. */
export function kindOf(from: number, to: number, upperFrom: number): number {
  return 2 * Number(from >= upperFrom) + Number(to >= upperFrom);
}

/** Adds a transition to the evidence, which stops at `most`. Returns by how much each CUSUM would have passed that. */
export function weigh(chain: SensorChain, kind: number, terms: Terms, most: number): number[] {
  return bankFor(chain, terms).map((cusum) => {
    const evidence = Math.max(0, cusum.evidence + cusum.steps[kind]);
    cusum.evidence = Math.min(evidence, most);
    return evidence - cusum.evidence;
  });
}

/** Weighs a transition, and returns how much of an upper event it is beyond what sound material explains. */
export function excessOf(chain: SensorChain, kind: number, terms: Terms): number {
  const inEvents = (overflow: number, i: number): number => {
    const [stay, rise] = chain.bank[i].steps;
    return overflow / (rise - stay);
  };
  return Math.max(...weigh(chain, kind, terms, 1).map(inEvents));
}

/** Counts a transition toward the baseline. */
export function learn(
  chain: SensorChain,
  kind: number,
  timeUs: number,
  { learnEvents, isSound }: Terms,
): void {
  const { tally, baseline } = chain;
  if (!tally) return;
  tally.counts[kind]++;
  // Time between runs, or in a long silence, would make the sensor seem slower than it is when it is busy.
  tally.seconds += Math.min(Math.max(0, (timeUs - (tally.lastUs ?? timeUs)) / 1e6), HOUR_S);
  tally.lastUs = timeUs;
  const seen = total(tally.counts);
  if (seen < Math.min(learnEvents, baseline ? 2 * total(baseline) : FIRST_TRANSITIONS)) return;
  if (evidenceOf(chain.bank) < SUSPICIOUS || isSound) {
    // A first flurry of hits says nothing of the rate that the budget must allow for.
    chain.baseline = [...tally.counts, seen / Math.max(tally.seconds, seen < OWN_TRANSITIONS ? HOUR_S : 1)];
    if (seen >= learnEvents) chain.tally = null;
  } else if (seen >= learnEvents) {
    // These events may hold the start of the drift, so they are never learned.
    chain.tally = { ...tally, counts: (baseline ?? NO_TRANSITIONS).slice(0, 4), seconds: 0 };
  }
}

function total(counts: ChainCounts): number {
  return counts[0] + counts[1] + counts[2] + counts[3];
}

/** The bank follows a new baseline or new terms, and keeps its evidence. */
function bankFor(chain: SensorChain, terms: Terms): Cusum[] {
  const baseline = chain.baseline ?? NO_TRANSITIONS;
  const { floor, tolerance } = terms;
  const budgeted = Math.max(MIN_EVENTS_PER_FALSE_ALARM, (baseline[4] ?? 0) * terms.secondsPerFalseAlarm);
  const eventsPerFalseAlarm = terms.eventsPerFalseAlarm ?? budgeted;
  const madeFor = [total(baseline), eventsPerFalseAlarm, tolerance];
  if (chain.bank.length === 0 || madeFor.some((value, i) => value !== chain.madeFor[i])) {
    const bar = { baseline, ceiling: ceilingOf(terms, baseline), floor, eventsPerFalseAlarm, tolerance };
    chain.bank = stepsOf(bar).map((steps, i) => ({ steps, evidence: chain.bank[i]?.evidence ?? 0 }));
    chain.madeFor = madeFor;
  }
  return chain.bank;
}

/**
 * The most that counts as sound starts one spread over the model's chain. It gives way to the sensor's own chain step
 * by step, unless that is over two spreads: no coupling explains that, so it is damage that was there from the start.
 */
function ceilingOf({ prior, isSound, learnEvents }: Terms, baseline: ChainCounts): Chances | null {
  if (!prior) return null;
  const [ceiling, [mostUp, mostStay]] = [1, 2].map((spreads) =>
    prior.sound.map((chance) => shifted(chance, spreads * prior.spread)),
  );
  const [lower, up, down, stay] = baseline;
  if (up + stay > (lower + up) * mostUp + (down + stay) * mostStay && !isSound) return ceiling;
  const weight = total(baseline) / Math.min(OWN_TRANSITIONS, learnEvents);
  const own = upperChances(baseline);
  return weight < 1 ? ceiling.map((chance, from) => chance + weight * Math.max(0, own[from] - chance)) : null;
}

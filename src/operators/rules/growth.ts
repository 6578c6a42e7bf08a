import { z } from 'zod';
import { SECONDS_PER_DAY, secondsPerFalseAlarm } from './budget.ts';
import { armed, defineCriterion, learning, ruleSettings } from './criterion.ts';
import { addHit, addTime, type Batch, isFull, MIN_BATCH_SECONDS, newBatch } from './hit-batch.ts';
import { LEVELS } from './hit-level.ts';
import { addToReference, newReference, type Reference, referenceValues } from './reference.ts';
import { lap, newStopwatch, type Stopwatch } from './stopwatch.ts';

/** A baseline from a day and this many batches is final. */
const FINAL_BATCHES = 32;
/** A figure that has always varied, as between day and night, must rise by this many standard deviations. */
const DEVIATIONS = 2.5;
/** Until a figure has shown its own scatter, it is taken to have that of 12 amplitudes with a b-value of 1. */
const PRIOR = { batches: 2, variance: 2.5 ** 2 };
/** No fewer batches than this trip it, as one burst is no growth. */
const MIN_BATCHES = 2;
/** A jump in time that is this part of a batch decides its rate. Under a half, as there may be two. */
const JUMP_SHARE = 0.45;
/** A rate that has grown is over after this long without a hit, if that is longer than the last batch too. */
const CALM_SECONDS = 3600;

/** All are held in decibels of power, so 6 dB is four times the rate or the energy, and twice the amplitude. */
const FIGURES = [
  { name: 'rate of hits', unit: '1/h', inWords: 'an hour', shown: (db: number) => 3600 * 10 ** (db / 10) },
  ...Object.entries(LEVELS).map(([measure, { unit }]) => ({
    name: `mean ${measure} of hits`,
    unit,
    inWords: unit,
    shown: (db: number) => db,
  })),
];

const settings = z.strictObject({
  watch: z
    .literal('growth')
    .describe('A lasting rise in the rate, amplitude or energy of hits, however slow.'),
  riseDb: z
    .number()
    .positive()
    .default(6)
    .describe('The least rise that trips it. 6 dB is four times the rate or energy, or twice the amplitude.'),
  hysteresisDb: z.number().min(0).default(2).describe('How far back it must go.'),
  learnSeconds: z.int().min(1).default(600).describe('The time that arms the rule, with 12 hits or more.'),
  ...ruleSettings('medium'),
});

type Settings = z.infer<typeof settings>;

interface Trend {
  readonly reference: Reference;
  latestDb: number | null;
  /** A CUSUM of the excess over the limit, which trips at 1. */
  evidence: number;
}

interface Memory {
  readonly stopwatch: Stopwatch;
  batch: Batch;
  /** One for each of `FIGURES`. */
  readonly trends: Trend[];
  learnedSeconds: number;
  /** The seconds that it was learned from, and then what each trend's reference has adopted. */
  baseline: number[] | null;
  /** The progress markers since the last hit. Each is a second or more in which the sensor was listening. */
  calmSeconds: number;
  lastBatchSeconds: number;
  /** The rate of a first batch that was set aside. */
  doubtedRateDb?: number;
}

const start = (baseline: number[] | null = null): Memory => ({
  stopwatch: newStopwatch(),
  batch: newBatch(),
  trends: FIGURES.map((_, i) => ({
    reference: newReference(baseline?.slice(1 + 3 * i, 4 + 3 * i)),
    latestDb: null,
    evidence: 0,
  })),
  learnedSeconds: baseline?.[0] ?? 0,
  baseline,
  calmSeconds: 0,
  lastBatchSeconds: 0,
});

const { items } = referenceValues.def;

export const growth = defineCriterion({
  reads: 'event',
  settings,
  start: () => start(),
  observe(memory, event, settings, { active }) {
    addTime(memory.batch, lap(memory.stopwatch, event));
    if (isFull(memory.batch)) closeBatch(memory, settings, active);
    addHit(memory.batch, event);
    memory.calmSeconds = 0;
    return true;
  },
  tick(memory, progress, _settings, { active }) {
    addTime(memory.batch, lap(memory.stopwatch, progress));
    // Silence says nothing of how loud hits are, so it ends only an alarm for their rate.
    if (++memory.calmSeconds > Math.max(CALM_SECONDS, memory.lastBatchSeconds) && active)
      memory.trends[0].evidence = 0;
  },
  judge({ baseline, trends, learnedSeconds, batch }, { learnSeconds }, { active }) {
    if (baseline) return armed(trends.some(({ evidence }) => (active ? evidence > 0 : evidence >= 1)));
    return learning(Math.min(Math.floor(learnedSeconds + batch.seconds), learnSeconds - 1), learnSeconds);
  },
  explain({ trends }, { riseDb }) {
    const worst = trends.reduce((most, trend) => (trend.evidence > most.evidence ? trend : most));
    const { name, unit, inWords, shown } = FIGURES[trends.indexOf(worst)];
    const { adopted } = worst.reference;
    const value = worst.latestDb === null ? null : shown(worst.latestDb);
    const baseline = adopted && shown(adopted[0]);
    const now = value === null ? 'not known yet' : `${Number(value.toPrecision(3))} ${inWords}`;
    const before = baseline === null ? '' : `, against a baseline of ${Number(baseline.toPrecision(3))}`;
    const message = `The ${name} is ${now}${before}.`;
    return { message, value, baseline, limit: adopted && shown(limitOf(adopted, riseDb)), unit };
  },
  baseline: {
    values: z.tuple([z.number().min(0), ...items, ...items, ...items]),
    save: ({ baseline }) => baseline,
    load: start,
  },
});

function closeBatch(memory: Memory, settings: Settings, active: boolean): void {
  const { hits, seconds, longestSilenceSeconds, longestJumpSeconds, amplitudeSumDb, energySumDb } =
    memory.batch;
  const [rate] = memory.trends;
  const rateDb = 10 * Math.log10(hits / Math.max(seconds, 1));
  // A batch that one silence has made slow holds a stop of the plant or the DAQ, and says nothing of the rate.
  const hasStop =
    longestSilenceSeconds > seconds / 2 && rate.reference.count > 0 && rateDb < rate.reference.mean;
  const levelsDb = [hasStop ? rate.reference.mean : rateDb, amplitudeSumDb / hits, energySumDb / hits];
  memory.batch = newBatch();
  // A clock that steps ahead in the first batch would set the baseline too low for good. A DAQ that works in
  // cycles looks the same, but gives that rate again.
  const isRepeated = Math.abs(rateDb - (memory.doubtedRateDb ?? Number.NaN)) < settings.riseDb;
  if (rate.reference.count === 0 && longestJumpSeconds > JUMP_SHARE * seconds && !isRepeated) {
    memory.doubtedRateDb = rateDb;
    return;
  }
  memory.lastBatchSeconds = Math.max(hasStop ? seconds - longestSilenceSeconds : seconds, MIN_BATCH_SECONDS);
  for (const [i, trend] of memory.trends.entries()) {
    if (trend !== rate || !hasStop) weigh(trend, levelsDb[i], settings, active);
  }
  if (!active) learn(memory, levelsDb, settings);
}

/** Page's test. Its threshold keeps to the budget while a sound figure stays within half of `riseDb`. */
function weigh(trend: Trend, levelDb: number, settings: Settings, active: boolean): void {
  const { riseDb, hysteresisDb, budget } = settings;
  const { adopted } = trend.reference;
  trend.latestDb = levelDb;
  if (!adopted) return;
  const rarity = Math.log(Math.max(secondsPerFalseAlarm(budget) / MIN_BATCH_SECONDS, Math.E));
  const excessDb = levelDb - limitOf(adopted, riseDb) + (active ? hysteresisDb : 0);
  const step = excessDb / ((rarity * varianceOf(adopted)) / riseDb);
  trend.evidence = Math.min(Math.max(0, trend.evidence + Math.min(step, 1 / MIN_BATCHES)), 1);
}

/** A batch that has risen by half of `riseDb` is not learned, so the baseline cannot follow a rise. */
function learn(memory: Memory, levelsDb: number[], { riseDb, learnSeconds }: Settings): void {
  const references = memory.trends.map(({ reference }) => reference);
  const before = references[0].adopted;
  const isFinal = before && before[2] >= FINAL_BATCHES && (memory.baseline?.[0] ?? 0) >= SECONDS_PER_DAY;
  const hasRisen = references.some(
    ({ adopted }, i) => adopted && levelsDb[i] > highestMeanDb(adopted) + riseDb / 2,
  );
  if (isFinal || hasRisen) return;
  memory.learnedSeconds += memory.lastBatchSeconds;
  for (const [i, reference] of references.entries())
    addToReference(reference, levelsDb[i], () => memory.learnedSeconds >= learnSeconds);
  if (references[0].adopted !== before)
    memory.baseline = [memory.learnedSeconds, ...references.flatMap(({ adopted }) => adopted ?? [])];
}

function limitOf(adopted: number[], riseDb: number): number {
  return highestMeanDb(adopted) + Math.max(riseDb, DEVIATIONS * Math.sqrt(adopted[1]));
}

/** The baseline's mean, and two standard errors. */
function highestMeanDb(adopted: number[]): number {
  const [meanDb, , batches] = adopted;
  return meanDb + 2 * Math.sqrt(varianceOf(adopted) / batches);
}

function varianceOf([, variance, batches]: number[]): number {
  return (batches * variance + PRIOR.batches * PRIOR.variance) / (batches - 1 + PRIOR.batches);
}

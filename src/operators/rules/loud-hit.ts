import { z } from 'zod';
import { SECONDS_PER_MONTH, secondsPerFalseAlarm } from './budget.ts';
import { armed, defineWatch, learning, ruleSettings } from './watch.ts';

/** The first hits arm the rule. The rest of its baseline is taken at intervals, so that no one burst fills it. */
const ARMING_HITS = 5;
const BASELINE_HITS = 50;
const INTERVAL_US = 100_000;
/** A loud hit counts as a breach for this long. */
const LASTS_US = 1_000_000;
/** Until a sensor has shown its own, it is taken to have a b-value of 1. */
const PRIOR_TAIL = { hits: 5, meanDb: 20 / Math.LN10 };

const settings = z.strictObject({
  watch: z.literal('loud-hit').describe("A hit far over the sensor's usual ones, or one that saturates it."),
  measure: z.enum(['amplitude', 'energy']).default('amplitude').describe('What is compared, in decibels.'),
  overTypicalDb: z
    .number()
    .positive()
    .default(40)
    .describe("How far over the sensor's median hit it must be."),
  overLoudestDb: z
    .number()
    .default(6)
    .describe('And at least how far over the loudest that did not trip it.'),
  saturated: z.boolean().default(true).describe('Whether a saturated hit trips it in any case.'),
  ...ruleSettings('high'),
});

type Settings = z.infer<typeof settings>;

interface Memory {
  /** The levels that the median is taken from. Null once there are enough. */
  sample: number[] | null;
  sampledUs: number;
  loudestDb: number;
  /** The hits over the median, and their mean excess. */
  tail: { hits: number; meanDb: number };
  /** The median, the loudest, and that mean excess. */
  baseline: number[] | null;
  /** The latest hit or, during a breach, the latest loud one. */
  hit: { levelDb: number; saturated: boolean; loudUs: number | null } | null;
}

const start = (): Memory => ({
  sample: [],
  sampledUs: 0,
  loudestDb: Number.NEGATIVE_INFINITY,
  tail: { ...PRIOR_TAIL },
  baseline: null,
  hit: null,
});

/** It compares hits with each other, so it needs no calibration and no model, and minds no flag. */
export const loudHit = defineWatch({
  reads: 'event',
  settings,
  start,
  observe(memory, { amplitudeDb, energyEu, saturated, timeUs }, settings, { active }) {
    const levelDb =
      settings.measure === 'amplitude' ? amplitudeDb : 10 * Math.log10(Math.max(energyEu, 1e-12));
    const isLoud =
      (saturated && settings.saturated) ||
      (memory.baseline !== null && levelDb >= limitOf(memory.baseline, settings));
    if (isLoud || !isBreached(memory, timeUs))
      memory.hit = { levelDb, saturated, loudUs: isLoud ? timeUs : null };
    if (!isLoud && !active) learn(memory, levelDb, timeUs, settings);
    return isLoud;
  },
  judge(memory, _settings, { timeUs, active }) {
    const breached = isBreached(memory, timeUs);
    return memory.baseline || breached || active
      ? armed(breached)
      : learning(memory.sample?.length ?? 0, ARMING_HITS);
  },
  explain({ hit, baseline }, settings) {
    const unit = settings.measure === 'amplitude' ? 'dB' : 'dB re 1 eu';
    const what = hit
      ? `A hit of ${hit.levelDb.toFixed(1)} ${unit}${hit.saturated ? ' saturated the input' : ' came'}.`
      : 'No hit has come.';
    const usual = baseline
      ? ` The typical one is ${baseline[0].toFixed(1)}, and the loudest was ${baseline[1].toFixed(1)}.`
      : '';
    const limit = baseline && limitOf(baseline, settings);
    return {
      message: what + usual,
      value: hit?.levelDb ?? null,
      baseline: baseline?.[0] ?? null,
      limit,
      unit,
    };
  },
  baseline: {
    values: z.array(z.number()).length(3),
    save: ({ baseline }) => baseline,
    load: (baseline) => ({
      ...start(),
      sample: null,
      loudestDb: baseline[1],
      tail: { hits: BASELINE_HITS, meanDb: baseline[2] },
      baseline,
    }),
  },
});

function learn(memory: Memory, levelDb: number, timeUs: number, { overTypicalDb }: Settings): void {
  const { sample, baseline, tail } = memory;
  if (baseline && levelDb > baseline[0]) tail.meanDb += (levelDb - baseline[0] - tail.meanDb) / ++tail.hits;
  memory.loudestDb = Math.max(memory.loudestDb, levelDb);
  let typicalDb = baseline?.[0];
  if (sample && (!baseline || Math.abs(timeUs - memory.sampledUs) >= INTERVAL_US)) {
    memory.sampledUs = timeUs;
    const count = sample.push(levelDb);
    if (count % (3 * ARMING_HITS) === ARMING_HITS) {
      typicalDb = sample.toSorted((a, b) => a - b)[count >> 1];
    }
    // A knock or a pencil-lead break among the first hits must not set the record.
    if (!baseline && typicalDb !== undefined && memory.loudestDb >= typicalDb + overTypicalDb)
      memory.loudestDb = typicalDb;
    if (count >= BASELINE_HITS) memory.sample = null;
  }
  if (typicalDb === undefined || (typicalDb === baseline?.[0] && memory.loudestDb < baseline[1] + 1)) return;
  memory.baseline = [typicalDb, memory.loudestDb, tail.meanDb];
}

/**
 * Amplitudes follow a power law, so a healthy sensor beats its own record by x dB about exp(-x / tail) times a month.
 * A budget of under one a month raises the limit by three times that, to allow for a busy sensor and for
 * a tail that its history has shown only roughly.
 */
function limitOf([typicalDb, loudestDb, tailDb]: number[], settings: Settings): number {
  const budgetedDb = 3 * tailDb * Math.log(secondsPerFalseAlarm(settings.budget) / SECONDS_PER_MONTH);
  const leastDb = Math.max(typicalDb + settings.overTypicalDb, loudestDb + settings.overLoudestDb);
  return leastDb + Math.max(0, budgetedDb);
}

function isBreached({ hit }: Memory, timeUs: number): boolean {
  return hit?.loudUs != null && Math.abs(timeUs - hit.loudUs) <= LASTS_US;
}

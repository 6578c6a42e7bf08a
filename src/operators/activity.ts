import { z } from 'zod';
import { bValue, MIN_B_VALUE_HITS } from '../models/activity.ts';
import { hasSteppedBack } from '../records/event-time.ts';
import type { Activity, AeEvent, RunEnd } from '../records/generated.ts';
import { loudestDbOf } from '../records/loudest.ts';
import { isRest, originOf, type Stream, sensorKey } from '../records/stream.ts';
import { defineOperator } from './operator.ts';

const SECOND_US = 1_000_000;

const settings = z.strictObject({
  rateSeconds: z.int().min(1).max(3600).default(10).describe('The sliding window of the hit rate.'),
  bValueHits: z
    .int()
    .min(MIN_B_VALUE_HITS)
    .max(10_000)
    .default(100)
    .describe('The latest hits from which the b-value is taken.'),
});

type Settings = z.infer<typeof settings>;

interface Tally {
  /** The record for the second that is still open. Its time is the end of that second. */
  open: Omit<Activity, 'hitRateHz' | 'bValue'>;
  /** Hits in each closed second of the window. */
  readonly recentHits: number[];
  readonly amplitudesDb: number[];
}

export const activity = defineOperator<'event', 'activity', Settings, Tally>({
  description: "Reports each sensor's hit rate, cumulative energy and b-value, second by second.",
  reads: 'event',
  writes: 'activity',
  settings,
  stateVersion: 1,

  process(records, { settings, state, isInhibited }) {
    const output: Stream<Activity>[] = [];
    for (const record of records) {
      const key = sensorKey(record);
      const saved = state.get(key);
      const tally = saved?.open.runId === record.runId ? saved : newTally(record);
      if (saved && saved !== tally && saved.open.hits > 0) output.push(...closeSecond(saved, settings));
      // A gap is dated by its start, which may lie long before.
      if (record.kind !== 'gap' && hasSteppedBack(record.timeUs, tally.open.timeUs - SECOND_US)) {
        output.push(...closeSecond(tally, settings));
        tally.open.timeUs = endOfSecond(record.timeUs);
      }
      closeUntil(record.timeUs, tally, settings, output);
      // Nothing may come for long after a file, and its last second must not wait for that.
      if (isRest(record) && tally.open.hits > 0) output.push(...closeSecond(tally, settings));
      if (record.kind === 'end') {
        tally.open.timeUs = record.timeUs;
        if (tally.open.hits > 0) output.push(...closeSecond(tally, settings));
        state.delete(key);
      } else {
        state.set(key, tally);
      }
      if (record.kind !== 'event') output.push(record);
      else if (!isInhibited(record) && !record.interference) count(record, tally, settings);
    }
    return output;
  },
});

function newTally(record: Omit<RunEnd, 'kind'>): Tally {
  const sums = { hits: 0, energyEu: 0, maxAmplitudeDb: null, cumulativeHits: 0, cumulativeEnergyEu: 0 };
  const origin = { ...originOf(record), timeUs: endOfSecond(record.timeUs) };
  return {
    open: { kind: 'activity', ...origin, ...sums, calibrated: true, load: null },
    recentHits: [],
    amplitudesDb: [],
  };
}

function count(event: AeEvent, { open, amplitudesDb }: Tally, { bValueHits }: Settings): void {
  open.hits++;
  open.cumulativeHits++;
  open.energyEu += event.energyEu;
  open.cumulativeEnergyEu += event.energyEu;
  open.maxAmplitudeDb = Math.max(open.maxAmplitudeDb ?? Number.NEGATIVE_INFINITY, loudestDbOf(event));
  open.calibrated = event.calibrated;
  open.load = event.load;
  amplitudesDb.push(event.amplitudeDb);
  while (amplitudesDb.length > bValueHits) amplitudesDb.shift();
}

function closeUntil(timeUs: number, tally: Tally, settings: Settings, output: Stream<Activity>[]): void {
  // Once the window has emptied, the rest of a silence changes nothing, however long it is.
  for (let i = 0; i <= settings.rateSeconds && tally.open.timeUs <= timeUs; i++) {
    output.push(...closeSecond(tally, settings));
  }
  tally.open.timeUs = Math.max(tally.open.timeUs, endOfSecond(timeUs));
}

/** The record of the open second, unless the rate was 0 and still is. */
function closeSecond(tally: Tally, { rateSeconds }: Settings): Activity[] {
  const { open, recentHits, amplitudesDb } = tally;
  tally.open = { ...open, timeUs: open.timeUs + SECOND_US, hits: 0, energyEu: 0, maxAmplitudeDb: null };
  recentHits.push(open.hits);
  const isQuiet = recentHits.every((hits) => hits === 0);
  while (recentHits.length > rateSeconds) recentHits.shift();
  if (isQuiet) return [];
  const hitRateHz = recentHits.reduce((sum, hits) => sum + hits) / recentHits.length;
  return [{ ...open, hitRateHz, bValue: bValue(amplitudesDb) }];
}

function endOfSecond(timeUs: number): number {
  return (Math.floor(timeUs / SECOND_US) + 1) * SECOND_US;
}

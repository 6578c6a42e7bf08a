import { z } from 'zod';
import { bValue, MIN_B_VALUE_HITS } from '../models/activity.ts';
import { countsAsHit, hitRateHz, slideWindow } from '../models/hit-rate.ts';
import { hasSteppedBack } from '../records/event-time.ts';
import type { Activity, AeEvent, RunEnd } from '../records/generated.ts';
import { loudestDbOf } from '../records/loudest.ts';
import { isRest, originOf, type Stream } from '../records/stream.ts';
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

/** What a sensor's run has given so far. */
interface RunActivity {
  /** The record for the second that is still open. Its time is the end of that second. */
  open: Omit<Activity, 'hitRateHz' | 'bValue'>;
  /** Hits in each closed second of the window. */
  readonly recentHits: number[];
  readonly amplitudesDb: number[];
}

export const activity = defineOperator<'event', 'activity', Settings, RunActivity>({
  description: "Reports each sensor's hit rate, cumulative energy and b-value, second by second.",
  reads: 'event',
  writes: 'activity',
  settings,
  stateVersion: 1,

  process(records, { settings, bySensor, isInhibited }) {
    const output: Stream<Activity>[] = [];
    for (const record of records) {
      const saved = bySensor.get(record);
      const run = saved?.open.runId === record.runId ? saved : newRunActivity(record);
      if (saved && saved !== run && saved.open.hits > 0) output.push(...closeSecond(saved, settings));
      // A gap is dated by its start, which may lie long before.
      if (record.kind !== 'gap' && hasSteppedBack(record.timeUs, run.open.timeUs - SECOND_US)) {
        output.push(...closeSecond(run, settings));
        run.open.timeUs = endOfSecond(record.timeUs);
      }
      closeUntil(record.timeUs, run, settings, output);
      // Nothing may come for long after a file, and its last second must not wait for that.
      if (isRest(record) && run.open.hits > 0) output.push(...closeSecond(run, settings));
      if (record.kind === 'end') {
        run.open.timeUs = record.timeUs;
        if (run.open.hits > 0) output.push(...closeSecond(run, settings));
        bySensor.delete(record);
      } else {
        bySensor.set(record, run);
      }
      if (record.kind !== 'event') output.push(record);
      else if (countsAsHit(record, isInhibited(record))) count(record, run, settings);
    }
    return output;
  },
});

function newRunActivity(record: Omit<RunEnd, 'kind'>): RunActivity {
  const sums = { hits: 0, energyEu: 0, maxAmplitudeDb: null, cumulativeHits: 0, cumulativeEnergyEu: 0 };
  const origin = { ...originOf(record), timeUs: endOfSecond(record.timeUs) };
  return {
    open: { kind: 'activity', ...origin, ...sums, calibrated: true, load: null },
    recentHits: [],
    amplitudesDb: [],
  };
}

function count(event: AeEvent, { open, amplitudesDb }: RunActivity, { bValueHits }: Settings): void {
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

function closeUntil(timeUs: number, run: RunActivity, settings: Settings, output: Stream<Activity>[]): void {
  // Once the window has emptied, the rest of a silence changes nothing, however long it is.
  for (let i = 0; i <= settings.rateSeconds && run.open.timeUs <= timeUs; i++) {
    output.push(...closeSecond(run, settings));
  }
  run.open.timeUs = Math.max(run.open.timeUs, endOfSecond(timeUs));
}

/** The record of the open second, unless the rate was 0 and still is. */
function closeSecond(run: RunActivity, { rateSeconds }: Settings): Activity[] {
  const { open, recentHits, amplitudesDb } = run;
  run.open = { ...open, timeUs: open.timeUs + SECOND_US, hits: 0, energyEu: 0, maxAmplitudeDb: null };
  const isQuiet = open.hits === 0 && recentHits.every((hits) => hits === 0);
  slideWindow(recentHits, open.hits, rateSeconds);
  return isQuiet ? [] : [{ ...open, hitRateHz: hitRateHz(recentHits), bValue: bValue(amplitudesDb) }];
}

function endOfSecond(timeUs: number): number {
  return (Math.floor(timeUs / SECOND_US) + 1) * SECOND_US;
}

/** What is known of one sensor, and how each record changes that. */
import { countsAsHit } from '../../models/hit-rate.ts';
import { hasSteppedBack } from '../../records/event-time.ts';
import type { Gap, Progress, Transition } from '../../records/generated.ts';
import type { StreamRecord } from '../../records/stream.ts';
import { type ClockError, clockErrorAfter } from './clock-error.ts';
import { advanceRate, type EventRate, newEventRate } from './event-rate.ts';
import { type Holder, latestOf } from './latest.ts';
import type { Quality } from './quality.ts';

/** Plain data, which survives JSON. */
export interface SensorView extends Holder {
  readonly asset: string;
  readonly sensor: string;
  /** The plant's version when this last changed. */
  version: number;
  quality: Quality;
  /** When its last record came, by the wall clock. */
  heardAtMs: number | null;
  runId: string | null;
  /** How far its event time has come. */
  timeUs: number | null;
  clockError: ClockError | null;
  /** What its source last said that it is doing. */
  source: 'running' | 'flatline' | 'paused' | 'ended';
  /** How long the pause lasts, where the source has said so. */
  pauseMs: number | null;
  /** The longest silence in each of its last cycles from pause to pause, the present one last. */
  lullsMs: number[];
  /** The event time at which its last file ended, for a source that sends files. */
  fileEndUs: number | null;
  /** The event time at which its last flatline ended. */
  flatEndUs: number | null;
  progress: Progress | null;
  rate: EventRate | null;
  eventsPerMinute: number | null;
}

const CYCLES_KEPT = 6;
/** One file shows no rhythm, so a folder is taken to get one an hour until its second has come. */
const FIRST_CYCLE_MS = 3_600_000;

export type SensorRecord = Extract<StreamRecord, { sensor: string; runId: string }>;

export function newSensorView(asset: string, sensor: string): SensorView {
  return {
    asset,
    sensor,
    version: 0,
    quality: 'waiting',
    heardAtMs: null,
    runId: null,
    timeUs: null,
    clockError: null,
    source: 'running',
    pauseMs: null,
    lullsMs: [0],
    fileEndUs: null,
    flatEndUs: null,
    progress: null,
    rate: null,
    eventsPerMinute: null,
    latest: {},
  };
}

/** Takes an event or a marker of the `events` topic, which is where a sensor shows that it is alive. */
export function hear(view: SensorView, record: SensorRecord, atMs: number, isInhibited: boolean): void {
  if (record.runId !== view.runId || !view.rate) {
    Object.assign(view, {
      runId: record.runId,
      timeUs: null,
      source: 'running',
      progress: null,
      lullsMs: [0],
      fileEndUs: null,
      flatEndUs: null,
    });
    view.heardAtMs = atMs;
    view.rate = newEventRate(record.timeUs);
  }
  // A gap is dated by its start, which may lie long before.
  if (record.kind !== 'gap' && hasSteppedBack(record.timeUs, view.timeUs ?? record.timeUs)) {
    view.timeUs = null;
    view.rate = newEventRate(record.timeUs);
  }
  view.lullsMs.push(Math.max(view.lullsMs.pop() ?? 0, atMs - (view.heardAtMs ?? atMs)));
  view.heardAtMs = atMs;
  view.timeUs = Math.max(view.timeUs ?? record.timeUs, record.timeUs);

  if (record.kind === 'end') view.source = 'ended';
  else if (record.kind === 'gap' && record.reason === 'pause') pause(view, record);
  else if (record.kind === 'gap' && record.reason === 'flatline') {
    view.source = record.untilUs === null ? 'flatline' : 'running';
    view.flatEndUs = record.untilUs;
  } else if (view.source !== 'flatline' || record.kind === 'event') view.source = 'running';

  if (record.kind !== 'gap' || record.untilUs === null)
    view.clockError = clockErrorAfter(view.clockError, view.timeUs, atMs, expectedSilenceMs(view));
  if (record.kind === 'progress') view.progress = record;
  const isHit = record.kind === 'event' && countsAsHit(record, record.inhibited || isInhibited);
  view.eventsPerMinute = advanceRate(view.rate, view.timeUs, isHit ? 1 : 0);
}

/** Ends a cycle. A pause without an end follows a file, and the next file tells of the same pause again. */
function pause(view: SensorView, { timeUs, untilUs }: Gap): void {
  // A pause of no length only says that nothing has come for a moment.
  if (untilUs === timeUs || (awaitsFile(view) && untilUs !== null)) return;
  let lullMs = view.lullsMs.pop() ?? 0;
  if (untilUs === null) {
    // Files that had piled up come all at once, and only their own times show the rhythm.
    const cycleMs = view.fileEndUs === null ? FIRST_CYCLE_MS : (timeUs - view.fileEndUs) / 1000;
    lullMs = Math.max(lullMs, Math.min(cycleMs, FIRST_CYCLE_MS));
    view.fileEndUs = timeUs;
  }
  view.source = 'paused';
  view.lullsMs = [...view.lullsMs.slice(2 - CYCLES_KEPT), lullMs, 0];
  view.pauseMs = untilUs === null ? null : (untilUs - timeUs) / 1000;
}

/** What its source is doing. Between files, it is as the last one ended. */
export function sourceOf(view: SensorView): SensorView['source'] {
  const { source, fileEndUs, flatEndUs } = view;
  if (!awaitsFile(view)) return source;
  // The two times are each rounded to the microsecond.
  const endedFlat = fileEndUs !== null && flatEndUs !== null && Math.abs(fileEndUs - flatEndUs) <= 2;
  return endedFlat ? 'flatline' : 'running';
}

/** Whether its source has sent a whole file, and has nothing to say until the next. */
function awaitsFile({ source, pauseMs }: SensorView): boolean {
  return source === 'paused' && pauseMs === null;
}

/** The chain, unless it is of another model or run than the state, so that their ranks would not agree. */
export function chainOf(view: SensorView): Transition | null {
  const [chain, state] = [latestOf(view, 'transition'), latestOf(view, 'state')];
  return chain && chain.modelId === state?.modelId && chain.runId === state.runId ? chain : null;
}

/** The share of the window's events that are severe. Null without a chain, or if the model has no severe state. */
export function severeShare(chain: Transition | null): number | null {
  return chain && severePart(chain, chain.counts);
}

/** The probability that an event that is not severe is followed by one that is. */
export function escalation(chain: Transition | null): number | null {
  return chain && severePart(chain, chain.counts.slice(0, chain.severeFrom ?? 0));
}

/** The probability of a severe state, as many events ahead as the forecast looks. */
export function severeForecast(chain: Transition | null): number | null {
  return chain && severePart(chain, [chain.forecast]);
}

/** How long its source is expected to say nothing: a watched folder, for one, is silent from file to file. */
export function expectedSilenceMs({ source, pauseMs, lullsMs }: SensorView): number {
  // The median, so that one outage does not excuse the next.
  const past = lullsMs.slice(0, -1).sort((a, b) => a - b);
  const usualMs = past[Math.floor((past.length - 1) / 2)] ?? 0;
  return Math.max(1.5 * usualMs, source === 'paused' ? (pauseMs ?? 0) : 0);
}

export function dataAgeS({ heardAtMs }: SensorView, nowMs: number): number | null {
  return heardAtMs === null ? null : Math.max(0, nowMs - heardAtMs) / 1000;
}

function severePart({ severeFrom }: Transition, rows: readonly number[][]): number | null {
  if (severeFrom === null) return null;
  let all = 0;
  let severe = 0;
  for (const row of rows) {
    for (let state = 0; state < row.length; state++) {
      all += row[state];
      if (state >= severeFrom) severe += row[state];
    }
  }
  return all === 0 ? null : severe / all;
}

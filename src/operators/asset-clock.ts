/**
 * Merges the streams of an asset's sensors into one order of event time. That order does not depend on how
 * the streams were interleaved, as long as no sensor lags the foremost by more than the skew.
 */
import { z } from 'zod';
import { hasSteppedBack } from '../records/event-time.ts';
import { isRest } from '../records/stream.ts';

export const skewSeconds = z
  .number()
  .positive()
  .max(3600)
  .default(5)
  .describe("How far, in event time, a sensor may lag the asset's others before they stop waiting for it.");

/** Where a stream has no progress, its data moves the clock on in steps this long. */
const CLOCK_STEP_US = 2_000_000;

/** A record, or as much of one as its operator needs later. */
export interface Timed {
  readonly kind: string;
  readonly sensor: string;
  readonly runId: string;
  readonly timeUs: number;
  /** The end of a gap, and its cause. */
  readonly untilUs?: number | null;
  readonly reason?: string;
}

interface Lane<Item> {
  readonly runId: string;
  /** Nothing earlier will come from this sensor. */
  reachedUs: number;
  ended: boolean;
  /** Its source has sent all that it has for now. */
  paused?: boolean;
  /** In order of arrival, each with the time that the sensor had then reached. */
  readonly waiting: [atUs: number, item: Item][];
}

/** Plain data, to keep in an operator's state. */
export interface AssetClock<Item extends Timed> {
  readonly lanes: Map<string, Lane<Item>>;
  firstUs: number;
  /** Everything before this time has been released. */
  nowUs: number;
}

export function newClock<Item extends Timed>(): AssetClock<Item> {
  return { lanes: new Map(), firstUs: Number.POSITIVE_INFINITY, nowUs: Number.NEGATIVE_INFINITY };
}

/** Whether the run is over and all of it released, so that the clock need not be kept. */
export function isSpent(clock: AssetClock<Timed>): boolean {
  return clock.lanes.size === 0;
}

/** Whether the clock needs a data record that its operator has no other reason to give it. */
export function movesClock({ lanes }: AssetClock<Timed>, { sensor, timeUs }: Timed): boolean {
  return Math.abs(timeUs - (lanes.get(sensor)?.reachedUs ?? Number.NEGATIVE_INFINITY)) >= CLOCK_STEP_US;
}

/** Whether a record follows on from its sensor's last. A new run starts its own time, as does a clock that is set back. */
export function goesOn({ lanes }: AssetClock<Timed>, { kind, sensor, runId, timeUs }: Timed): boolean {
  const lane = lanes.get(sensor);
  // A gap is dated by its start, which may lie long before.
  return lane?.runId === runId && !lane.ended && (kind === 'gap' || !hasSteppedBack(timeUs, lane.reachedUs));
}

/**
 * Takes the asset's next record, data or marker, and returns those whose turn has come, each sensor's in the
 * order they came. A late record is one whose turn had already passed: it is released at once, and first.
 * Where an alarm may follow it is urgent: what one source has finished does not wait for another, which may be dead.
 */
export function advance<Item extends Timed>(
  clock: AssetClock<Item>,
  item: Item,
  skewUs: number,
  urgency: 'urgent' | 'patient' = 'urgent',
): { released: Item[]; late: boolean } {
  const leftOver = clock.lanes.has(item.sensor) && !goesOn(clock, item) ? flush(clock) : [];
  const lane: Lane<Item> = clock.lanes.get(item.sensor) ?? {
    runId: item.runId,
    reachedUs: item.timeUs,
    ended: false,
    waiting: [],
  };
  clock.lanes.set(item.sensor, lane);
  clock.firstUs = Math.min(clock.firstUs, item.timeUs);
  lane.reachedUs = Math.max(lane.reachedUs, item.timeUs);
  lane.ended = item.kind === 'end';
  lane.paused = isRest(item);
  lane.waiting.push([lane.reachedUs, item]);
  const late = lane.reachedUs < clock.nowUs;
  lane.reachedUs = Math.max(lane.reachedUs, item.untilUs ?? item.timeUs);

  clock.nowUs = Math.max(clock.nowUs, safeTimeUs(clock, skewUs));
  if (urgency === 'urgent') clock.nowUs = Math.max(clock.nowUs, restTimeUs(clock, lane));
  const released = clock.nowUs === Number.POSITIVE_INFINITY ? flush(clock) : release(clock);
  return { released: leftOver.concat(released), late };
}

/** The time before which nothing more is expected. It is infinite once every live sensor has ended. */
function safeTimeUs({ lanes, firstUs }: AssetClock<Timed>, skewUs: number): number {
  let foremostUs = Number.NEGATIVE_INFINITY;
  let slowestUs = Number.POSITIVE_INFINITY;
  let foremostOpenUs = Number.NEGATIVE_INFINITY;
  for (const { reachedUs, ended } of lanes.values()) {
    foremostUs = Math.max(foremostUs, reachedUs);
    if (ended) continue;
    slowestUs = Math.min(slowestUs, reachedUs);
    foremostOpenUs = Math.max(foremostOpenUs, reachedUs);
  }
  const givenUpUs = foremostUs - skewUs;
  if (foremostOpenUs < givenUpUs) return Number.POSITIVE_INFINITY;
  // Early in a run, a sensor that has not been heard from yet may still join.
  return givenUpUs < firstUs ? givenUpUs : Math.max(slowestUs, givenUpUs);
}

/** The time up to which a source has sent all that it has: where all the sensors of its run have paused or ended. */
function restTimeUs({ lanes }: AssetClock<Timed>, { runId, reachedUs }: Lane<Timed>): number {
  for (const lane of lanes.values()) {
    const restsThere = (lane.ended || lane.paused) && lane.reachedUs >= reachedUs;
    if (lane.runId === runId && !restsThere) return Number.NEGATIVE_INFINITY;
  }
  return reachedUs + 1;
}

function flush<Item extends Timed>(clock: AssetClock<Item>): Item[] {
  clock.nowUs = Number.POSITIVE_INFINITY;
  const released = release(clock);
  Object.assign(clock, newClock());
  return released;
}

/** At equal times progress comes first, as it speaks only of what lies before it. Then sensors go by name. */
function release<Item extends Timed>({ lanes, nowUs }: AssetClock<Item>): Item[] {
  const due: { atUs: number; rank: number; item: Item }[] = [];
  for (const { waiting } of lanes.values()) {
    let count = 0;
    for (const [atUs, item] of waiting) {
      const overtakes = count > 0 && due[due.length - 1].atUs === atUs && due[due.length - 1].rank === 1;
      const rank = item.kind === 'progress' && !overtakes ? 0 : 1;
      if (atUs > nowUs || (atUs === nowUs && rank === 1)) break;
      due.push({ atUs, rank, item });
      count++;
    }
    if (count > 0) waiting.splice(0, count);
  }
  const byName = (a: string, b: string): number => Number(a > b) - Number(a < b);
  due.sort((a, b) => a.atUs - b.atUs || a.rank - b.rank || byName(a.item.sensor, b.item.sensor));
  return due.map(({ item }) => item);
}

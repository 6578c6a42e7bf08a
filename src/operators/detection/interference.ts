/**
 * Marks the impulses that reach all of an asset's sensors at the same instant. An impulse waits until the
 * asset's clock has passed it, and its sensor's later records wait behind it. No other record waits.
 */

import type { AeEvent } from '../../records/generated.ts';
import { loudestDbOf } from '../../records/loudest.ts';
import { sampleCount, samplesOf } from '../../records/samples.ts';
import type { Stream } from '../../records/stream.ts';
import { voltsOf } from '../../signal/decibels.ts';
import { impulseIn, LEAST_PEAK_OVER_NOISE, MAX_CORE_SAMPLES } from '../../signal/impulse.ts';
import { Trace } from '../../signal/trace.ts';
import { type AssetClock, advance, goesOn, newClock, skewSeconds, type Timed } from '../asset-clock.ts';
import { EU_PER_VOLT_SQUARED_SECOND } from '../describe-event.ts';

const SKEW_US = skewSeconds.parse(undefined) * 1e6;
/** Channels are sampled in turn or filtered unequally, so one instant may be this many samples apart on them. */
const SAME_INSTANT_SAMPLES = 3;
/** An event is dated by its onset or its trigger, which may be this long after the start of its impulse. */
const DATING_US = 1000;
/** What is held is saved as one Kafka message, so the waiting ends when its samples take this much. */
const MAX_HELD_BYTES = 4 << 20;

interface Impulse {
  readonly sensor: string;
  readonly eventId: string;
  readonly atUs: number;
  readonly toleranceUs: number;
}

/** Plain data, to keep in an operator's state. */
export interface Screening {
  readonly clock: AssetClock<Timed & { impulseId: string | null }>;
  /** The impulses that may yet prove to be interference. */
  undecided: Impulse[];
  /** Their events, and all that their sensors have given since, in order. */
  held: Stream<AeEvent>[];
}

export function newScreening(): Screening {
  return { clock: newClock(), undecided: [], held: [] };
}

/** Takes the asset's next record, and returns those that need wait no longer. */
export function screen(screening: Screening, record: Stream<AeEvent>): Stream<AeEvent>[] {
  const { clock } = screening;
  const { kind, sensor, runId } = record;
  const followsOn = goesOn(clock, record);
  // Early in a run, a sensor that has not been heard from may still join.
  const knowsSensors = followsOn && clock.nowUs >= clock.firstUs;
  const isAlone = knowsSensors && clock.lanes.size === 1;
  const impulse = kind === 'event' && !isAlone ? impulseOf(record) : null;
  // While nothing waits, markers are enough to keep the clock going.
  if (kind === 'event' && !impulse && followsOn && screening.held.length === 0) return [record];

  const output = clock.lanes.has(sensor) && !followsOn ? releaseAll(screening) : [];
  if (impulse) screening.undecided.push(impulse);
  const waits =
    screening.undecided.length > 0 && (impulse || screening.held.some((held) => held.sensor === sensor));
  if (waits) screening.held.push(detached(record));
  else output.push(record);

  const sensors = [...new Set([...clock.lanes.keys(), sensor])];
  if (impulse && knowsSensors) markIfOnAll(screening, impulse, sensors);
  const item = {
    kind,
    sensor,
    runId,
    timeUs: impulse ? impulse.atUs + DATING_US : record.timeUs,
    ...(kind === 'gap' && { untilUs: record.untilUs, reason: record.reason }),
    impulseId: impulse?.eventId ?? null,
  };
  for (const { impulseId } of advance(clock, item, SKEW_US).released) {
    const due = screening.undecided.find(({ eventId }) => eventId === impulseId);
    if (due) decide(screening, due, sensors);
  }
  const heldBytes = screening.held.reduce(
    (sum, held) => sum + (held.kind === 'event' ? held.signal.samples.length : 0),
    0,
  );
  return output.concat(heldBytes > MAX_HELD_BYTES ? releaseAll(screening) : release(screening));
}

/** Decides on every impulse by what has come so far, and returns all that was held. */
export function releaseAll(screening: Screening): Stream<AeEvent>[] {
  while (screening.undecided.length > 0)
    decide(screening, screening.undecided[0], [...screening.clock.lanes.keys()]);
  return release(screening);
}

function impulseOf(event: AeEvent): Impulse | null {
  const { sensor, eventId, timeUs, signal, pretriggerSamples } = event;
  // Most events have too much energy for their peak, which saves a look at their samples.
  const peakSampleEu = (voltsOf(loudestDbOf(event)) ** 2 / signal.sampleRateHz) * EU_PER_VOLT_SQUARED_SECOND;
  const mostSamples = MAX_CORE_SAMPLES + 2 + sampleCount(signal) / LEAST_PEAK_OVER_NOISE ** 2;
  if (event.energyEu > mostSamples * peakSampleEu) return null;
  const index = impulseIn(new Trace(samplesOf(signal)), signal.sampleRateHz);
  if (index === null) return null;
  const periodUs = 1e6 / signal.sampleRateHz;
  const atUs = timeUs + Math.round((index - pretriggerSamples) * periodUs);
  // Times are rounded to the microsecond.
  return { sensor, eventId, atUs, toleranceUs: SAME_INSTANT_SAMPLES * periodUs + 1 };
}

function decide(screening: Screening, impulse: Impulse, sensors: readonly string[]): void {
  markIfOnAll(screening, impulse, sensors);
  screening.undecided = screening.undecided.filter((other) => other !== impulse);
}

function markIfOnAll(screening: Screening, impulse: Impulse, sensors: readonly string[]): void {
  const coincide = (a: Impulse, b: Impulse): boolean =>
    Math.abs(a.atUs - b.atUs) <= Math.max(a.toleranceUs, b.toleranceUs);
  const group = screening.undecided.filter((other) => coincide(impulse, other));
  const isOnAll = sensors.length > 1 && sensors.every((name) => group.some(({ sensor }) => sensor === name));
  if (!isOnAll || !group.every((a) => group.every((b) => coincide(a, b)))) return;
  screening.undecided = screening.undecided.filter((other) => !group.includes(other));
  for (const record of screening.held) {
    if (isEventOf(group, record)) record.interference = true;
  }
}

/** Takes out each sensor's held records, up to its first impulse that is undecided. */
function release(screening: Screening): Stream<AeEvent>[] {
  const blocked = new Set<string>();
  const free: Stream<AeEvent>[] = [];
  screening.held = screening.held.filter((record) => {
    const waits = blocked.has(record.sensor) || isEventOf(screening.undecided, record);
    if (waits) blocked.add(record.sensor);
    else free.push(record);
    return waits;
  });
  return free;
}

function isEventOf(impulses: readonly Impulse[], record: Stream<AeEvent>): record is AeEvent {
  return record.kind === 'event' && impulses.some(({ eventId }) => eventId === record.eventId);
}

/** A view of samples would keep their whole chunk alive. */
function detached(record: Stream<AeEvent>): Stream<AeEvent> {
  if (record.kind !== 'event') return record;
  return { ...record, signal: { ...record.signal, samples: Buffer.from(record.signal.samples) } };
}

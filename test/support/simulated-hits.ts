/** Simulated hits of one sensor, and the alarms that the rules without a model make of them. */
import { fixedCatalog } from '../../src/models/catalog.ts';
import { ruleSchema } from '../../src/operators/rules/criteria.ts';
import { newSensorRule, takeRecord } from '../../src/operators/rules/sensor-rule.ts';
import type { AeEvent, Condition, Progress } from '../../src/records/generated.ts';
import type { Random } from '../../src/signal/random.ts';
import { ORIGIN } from './continuous-signals.ts';
import { progressRecord } from './rule-inputs.ts';

export const [MINUTE, HOUR, DAY] = [60, 3600, 86_400];

const PROGRESS: Progress = progressRecord(0);

export interface Emission {
  readonly seconds: number;
  /** Of clusters, at a time in seconds. */
  rateHz(seconds: number): number;
  amplitudeDb(seconds: number): number;
  /** How much more energy a hit has than its amplitude explains. */
  ringingDb?(seconds: number): number;
  /** The mean of a geometric law. A cluster's hits are 50 ms apart on average. */
  readonly clusterSize?: number;
}

export type Heard = AeEvent | Progress;

/** It has only the fields that these rules read. */
export function hitAt(seconds: number, amplitudeDb: number, ringingDb = 0): AeEvent {
  const { asset, sensor, runId } = ORIGIN;
  const timeUs = Math.round(seconds * 1e6);
  const energyEu = 10 ** ((amplitudeDb + ringingDb - 37) / 10);
  return { kind: 'event', asset, sensor, runId, timeUs, eventId: 'e', amplitudeDb, energyEu } as AeEvent;
}

/** As a source of triggered records sends them: progress comes only before the first hit of a second. */
export function* simulatedHits(random: Random, emission: Emission): Generator<Heard> {
  const { rateHz, amplitudeDb, ringingDb, clusterSize = 1 } = emission;
  let [seconds, toldSeconds] = [0, -1];
  for (let isInCluster = false; ; isInCluster = random.uniform() >= 1 / clusterSize) {
    seconds = isInCluster
      ? seconds + random.exponential(0.05)
      : nextArrival(random, seconds, emission.seconds, rateHz);
    if (seconds >= emission.seconds) return;
    if (Math.floor(seconds) > toldSeconds) {
      toldSeconds = Math.floor(seconds);
      yield { ...PROGRESS, timeUs: toldSeconds * 1e6 };
    }
    yield hitAt(seconds, amplitudeDb(seconds), ringingDb?.(seconds));
  }
}

/** The rate is read again every ten seconds, so that a change within a long silence is followed. */
function nextArrival(random: Random, from: number, until: number, rateHz: Emission['rateHz']): number {
  for (let seconds = from; seconds < until; ) {
    const nextReading = 10 * Math.floor(seconds / 10) + 10;
    seconds = Math.min(seconds + random.exponential(1 / rateHz(seconds)), nextReading);
    if (seconds < nextReading) return seconds;
  }
  return until;
}

/** Amplitudes from 40 dB up, on Gutenberg and Richter's law. */
export function powerLaw(random: Random, bValue: number): () => number {
  return () => 40 + random.exponential(20 / Math.LN10 / bValue);
}

/** A sound sensor with 3,000 to 30,000 hits a day in clusters of 2 to 30, whose rate swings by half in a day. */
export function burstySensor(random: Random, seconds: number): Emission {
  const clusterSize = 2 * 15 ** random.uniform();
  const meanHz = (3000 * 10 ** random.uniform()) / clusterSize / DAY;
  const phase = random.uniform();
  const rateHz = (now: number): number => meanHz * (1 + Math.sin(2 * Math.PI * (phase + now / DAY)) / 2);
  return { seconds, clusterSize, rateHz, amplitudeDb: powerLaw(random, 1.5) };
}

/** From 0 to 1, over `length` seconds after `from`. */
export function ramp(seconds: number, from: number, length: number): number {
  return Math.min(Math.max((seconds - from) / length, 0), 1);
}

/** A rule with these settings, named for its kind. */
export function ruleOf(given: object) {
  const settings = ruleSchema.parse(given);
  return { name: settings.watch, settings, models: fixedCatalog([]) };
}

/** The conditions at which the rules with these settings trip or clear. */
export function changesOf(rules: readonly object[], records: Iterable<Heard>): Condition[] {
  const running = rules.map(ruleOf).map((rule) => ({ ...rule, state: newSensorRule(rule.settings) }));
  const changes: Condition[] = [];
  for (const record of records) {
    for (const rule of running) {
      const wasActive = rule.state.active;
      const condition = takeRecord(rule.state, record, rule);
      if (condition && condition.active !== wasActive) changes.push(condition);
    }
  }
  return changes;
}

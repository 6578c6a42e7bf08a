/** The default rules that need no model, on simulated hits that grow, surge or stay sound. */
import type { RuleSettings } from '../../src/operators/rules/criteria.ts';
import type { Condition } from '../../src/records/generated.ts';
import { loadTopology } from '../../src/runtime/topology-file.ts';
import { Random } from '../../src/signal/random.ts';
import {
  burstySensor,
  changesOf,
  DAY,
  type Emission,
  HOUR,
  hitAt,
  MINUTE,
  powerLaw,
  ramp,
  simulatedHits,
} from '../../test/support/simulated-hits.ts';
import { check, figure, section } from '../lib/checks.ts';

const SEEDS = 20;
const { nodes } = await loadTopology();
const rules = nodes
  .filter(({ reads, writes }) => reads === 'events' && writes === 'conditions')
  .map(({ settings }) => settings as RuleSettings);

section(`Simulated hits that grow louder and end in a break 2 dB over the loudest, on ${SEEDS} seeds`);
for (const [name, rateHz, soundS, riseDb, overS, withinDb] of [
  ['50 dB in 30 minutes, after an hour', 0.5, HOUR, 50, 30 * MINUTE, 20],
  ['50 dB in 2 minutes, after an hour', 0.5, HOUR, 50, 2 * MINUTE, 45],
  ['30 dB in 10 hours, after an hour', 0.5, HOUR, 30, 10 * HOUR, 10],
  ['50 dB in 30 minutes, after 5 minutes', 0.5, 5 * MINUTE, 50, 30 * MINUTE, 35],
  ['40 dB in a day, after an hour of 72 hits', 0.02, HOUR, 40, DAY, 20],
  ['30 dB in 90 days, after a month of 170 hits a day', 0.002, 30 * DAY, 30, 90 * DAY, 10],
] as const) {
  const endS = soundS + overS;
  const runs = bySeed((random) => {
    const soundDb = (): number => 45 + Math.min(random.exponential(5.8), 15);
    const amplitudeDb = (seconds: number): number => soundDb() + riseDb * ramp(seconds, soundS, overS);
    const hits = simulatedHits(random, { seconds: endS, rateHz: () => rateHz, amplitudeDb });
    return changesOf(rules, [...hits, hitAt(endS + 1, 62 + riseDb)]);
  });
  checkFirst(name, runs, soundS, (seconds) => (riseDb * (seconds - soundS)) / overS, withinDb, 'dB');
  const standing = runs.filter((changes) => changes.findLast(({ priority }) => priority === 'high')?.active);
  check('  and a high alarm at the break', standing.length === SEEDS, `${standing.length} of ${SEEDS}`);
}

section('Simulated hits whose energy grows at a constant amplitude');
for (const [name, rateHz, soundS, overS] of [
  ['20 dB in 2 hours, after an hour', 0.5, HOUR, 2 * HOUR],
  ['20 dB in 60 days, after a week of 170 hits a day', 0.002, 7 * DAY, 60 * DAY],
] as const) {
  const ringingDb = (seconds: number): number => 20 * ramp(seconds, soundS, overS);
  const runs = narrowRuns({ seconds: soundS + overS, rateHz: () => rateHz, ringingDb });
  checkFirst(name, runs, soundS, ringingDb, 10, 'dB');
}

section('Simulated hits whose rate rises');
for (const [name, perHour, soundS, factor, overS, within] of [
  ['100-fold in a day, after two days of 30 an hour', 30, 2 * DAY, 100, DAY, 10],
  ['100-fold in 4 hours, after two days', 30, 2 * DAY, 100, 4 * HOUR, 10],
  ['100-fold in an hour, after two days', 30, 2 * DAY, 100, HOUR, 20],
  ['6-fold in two days, after two days', 30, 2 * DAY, 6, 2 * DAY, 6],
  ['20-fold in an hour, after an hour of 1,800', 1800, HOUR, 20, HOUR, 10],
  ['12-fold in 90 days, after a month of 3 an hour', 3, 30 * DAY, 12, 90 * DAY, 10],
  ['100-fold in a day, after two days of 3 an hour', 3, 2 * DAY, 100, DAY, 20],
  ['30-fold in four days, from the first hit', 30, 0, 30, 4 * DAY, 10],
  ['100-fold in a day, from the first hit', 30, 0, 100, DAY, 20],
] as const) {
  const risen = (seconds: number): number => factor ** ramp(seconds, soundS, overS);
  const runs = narrowRuns({ seconds: soundS + overS, rateHz: (now) => (perHour * risen(now)) / HOUR });
  checkFirst(name, runs, soundS, risen, within, 'times');
}

section('A simulated surge on a sensor that has had few hits');
for (const [name, perHour, soundS, surgeHz, withinS] of [
  ['20 a second, after 3 hours of 30 an hour', 30, 3 * HOUR, 20, 2],
  ['20 a second, after 40 minutes of 30 an hour', 30, 40 * MINUTE, 20, 2],
  ['2 a second, after 3 hours of 30 an hour', 30, 3 * HOUR, 2, 15],
  ['10 a second, after 10 minutes of one a second', 3600, 10 * MINUTE, 10, 5],
] as const) {
  const rateHz = (seconds: number): number => (seconds < soundS ? perHour / HOUR : surgeHz);
  const runs = narrowRuns({ seconds: soundS + 10 * MINUTE, rateHz });
  checkFirst(name, runs, soundS, (seconds) => seconds - soundS, withinS, 's');
}

section('Simulated sound sites, on the default budget of one false alarm a day for 8 sensors');
const steady = (bValue: number, perDay: number) => (random: Random, seconds: number) => ({
  seconds,
  rateHz: () => perDay / DAY,
  amplitudeDb: powerLaw(random, bValue),
});
for (const [name, sensors, days, sites, emissionOf] of [
  ['24 sensors, first day, 2,000 hits each, b = 1.5', 24, 1, 40, steady(1.5, 2000)],
  ['24 sensors, first day, 2,000 hits each, b = 1', 24, 1, 20, steady(1, 2000)],
  ['24 sensors, first day, 200 hits each, b = 1.5', 24, 1, 40, steady(1.5, 200)],
  ['24 sensors, first day, 20,000 hits each, b = 1.5', 24, 1, 4, steady(1.5, 20_000)],
  ['8 sensors, a month, 2,000 hits a day, b = 1.5', 8, 30, 3, steady(1.5, 2000)],
  ['8 sensors, a month, 2,000 hits a day, b = 1', 8, 30, 3, steady(1, 2000)],
  ['8 bursty sensors, first day', 8, 1, 30, burstySensor],
  ['8 bursty sensors, a month', 8, 30, 1, burstySensor],
] as const) {
  const raised = bySeed(
    (random) =>
      Array.from({ length: sensors }, () =>
        changesOf(rules, simulatedHits(random, emissionOf(random, days * DAY))),
      ).flatMap((changes) => changes.filter(({ active }) => active)),
    sites,
  );
  const budget = (sensors * days) / 8;
  const mean = raised.flat().length / sites;
  const within = raised.filter(({ length }) => length <= budget).length;
  check(
    name,
    mean <= budget && within >= 0.9 * sites,
    `${mean.toFixed(2)} alarms on average, and ${within} of ${sites} sites within the budget of ${budget}`,
  );
  figure('by rule', countByRule(raised.flat()));
}

function bySeed(run: (random: Random) => Condition[], seeds = SEEDS): Condition[][] {
  return Array.from({ length: seeds }, (_, seed) => run(new Random(seed)));
}

/** Amplitudes from 45 to 55 dB, which say nothing. */
function narrowRuns(emission: Omit<Emission, 'amplitudeDb'>): Condition[][] {
  return bySeed((random) =>
    changesOf(rules, simulatedHits(random, { ...emission, amplitudeDb: () => random.uniform(45, 55) })),
  );
}

/** On every seed, the first alarm must come after the change begins, and before `measure` reaches `within`. */
function checkFirst(
  name: string,
  runs: Condition[][],
  fromS: number,
  measure: (seconds: number) => number,
  within: number,
  unit: string,
): void {
  const firsts = runs.flatMap((changes) => changes.slice(0, 1));
  const values = firsts.map(({ timeUs }) => measure(timeUs / 1e6));
  const inTime = firsts.filter(({ timeUs }, i) => timeUs / 1e6 >= fromS && values[i] < within).length;
  const range = `${Math.min(...values).toFixed(1)} to ${Math.max(...values).toFixed(1)} ${unit}`;
  check(
    `${name}: an alarm before ${within} ${unit}`,
    inTime === runs.length,
    `${inTime} of ${runs.length}, at ${range} (${countByRule(firsts)})`,
  );
}

function countByRule(conditions: Condition[]): string {
  const names = conditions.map(({ rule }) => rule).sort();
  const counts = [...new Set(names)].map((name) => `${name} ${names.filter((one) => one === name).length}`);
  return counts.join(', ') || 'none';
}

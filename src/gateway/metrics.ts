/** The plant for Prometheus. A value that cannot be trusted has no sample, so that it never looks healthy. */
import { Gauge, Registry } from 'prom-client';
import type { Plant } from '../views/current/plant.ts';
import { POINTS, type Point } from '../views/current/points.ts';
import { readingsOf } from '../views/current/readings.ts';
import { isAnnunciated, type Level, subjectsOf } from '../views/current/subjects.ts';

/** An alarm that has already returned still fires for this long, so that it cannot fall between two scrapes. */
const HOLD_MS = 60_000;
const LABELS: Record<Level, string[]> = { site: [], asset: ['asset'], sensor: ['asset', 'sensor'] };

export function metricName({ path, unit }: Point, level: string): string {
  const words = path.replace(/{from}to|{\w+}/g, '').match(/[A-Z][a-z]*/g) ?? [];
  const ending = { s: '_seconds', '1/min': '_per_minute', dB: '_decibels' }[unit ?? ''] ?? '';
  return `crackle_${level}_${words.join('_').toLowerCase()}${ending}`;
}

/** Free text is no metric. */
export function isMetric({ type, codes }: Point): boolean {
  return type !== 'text' || codes !== undefined;
}

export function gatewayMetrics(plant: Plant): Registry {
  const registry = new Registry();
  const gauge = (name: string, help: string, labelNames: string[], collect?: () => void): Gauge =>
    new Gauge({ name, help, labelNames, collect, registers: [registry] });

  // Registered first, and so collected first: it fills all the others.
  const firing = gauge(
    'crackle_alarm_firing',
    '1 while an alarm calls for notice.',
    ['asset', 'rule', 'priority'],
    fill,
  );
  const info = gauge('crackle_alarm_info', 'Why an alarm was last raised.', ['asset', 'rule', 'message']);
  const gauges = new Map<string, Gauge>();
  for (const point of POINTS.filter(isMetric)) {
    const keys = point.path.match(/(?<={)\w+/g) ?? [];
    const codes = point.codes?.flatMap((text, code) => (text ? ` ${code}: ${text}.` : [])).join('') ?? '';
    for (const level of point.levels) {
      gauges.set(
        level + point.path,
        gauge(metricName(point, level), point.doc + codes, [...LABELS[level], ...keys]),
      );
    }
  }
  const raisedAtMs = new Map<string, number>();
  plant.on('alarm', ({ asset, rule, change }) => {
    if (change === 'raised') raisedAtMs.set(JSON.stringify([asset, rule]), Date.now());
  });

  function fill(): void {
    const nowMs = Date.now();
    registry.resetMetrics();
    for (const alarm of plant.alarms) {
      const { asset, rule, priority, state, reason } = alarm;
      const isHeld =
        state === 'returned' && nowMs - (raisedAtMs.get(JSON.stringify([asset, rule])) ?? 0) < HOLD_MS;
      firing.set({ asset, rule, priority }, Number(isAnnunciated(alarm) || isHeld));
      info.set({ asset, rule, message: reason.message }, 1);
    }
    for (const subject of subjectsOf(plant)) {
      const names = Object.fromEntries(subject.names.map((name, at) => [LABELS.sensor[at], name]));
      for (const { point, keys, value, trust } of readingsOf(subject, nowMs)) {
        if (value === null || trust === 'bad') continue;
        const number = point.codes ? point.codes.indexOf(String(value)) : Number(value);
        gauges.get(subject.level + point.path)?.set({ ...names, ...keys }, number);
      }
    }
  }
  return registry;
}

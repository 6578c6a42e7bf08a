/** The points of one subject at one moment, each with how far it can be trusted. */
import { type Keys, POINTS, type Point, type Value } from './points.ts';
import { QUALITIES, type Trust } from './quality.ts';
import { qualityOf, type Subject } from './subjects.ts';

export interface Reading {
  readonly point: Point;
  readonly keys: Keys;
  /** The point's path with its keys filled in. */
  readonly path: string;
  readonly value: Value;
  readonly trust: Trust;
}

export function readingsOf(subject: Subject, nowMs: number): Reading[] {
  const trusts = trustsOf(subject);
  const readings: Reading[] = [];
  for (const point of POINTS) {
    if (!point.levels.includes(subject.level)) continue;
    const trust = point.needs ? trusts[point.needs] : 'good';
    const read = point.read(subject, nowMs);
    if (!Array.isArray(read)) readings.push({ point, keys: {}, path: point.path, value: read, trust });
    else
      for (const [keys, value] of read)
        readings.push({ point, keys, path: pathOf(point, keys), value, trust });
  }
  return readings;
}

function pathOf({ path }: Point, keys: Keys): string {
  return path.replace(/{(\w+)}/g, (_, key: string) => escaped(keys[key]));
}

/** A user's name as one step of a path or topic: what separates or matches there is percent-encoded. */
export function escaped(name: string): string {
  return name.replace(/[%/+#:;\p{Cc}]/gu, encodeURIComponent);
}

function trustsOf(subject: Subject): Record<'sensor' | 'pipeline', Trust> {
  const trusts = new Set(subject.sensors.map(({ quality }) => QUALITIES[quality].trust));
  const quality = qualityOf(subject);
  return {
    // An asset that has lost some of its sensors still hears with the others.
    sensor: trusts.size > 1 ? 'uncertain' : QUALITIES[quality].trust,
    // The last known alarms stay in view, though new ones cannot come.
    pipeline: quality === 'no-broker' || quality === 'no-worker' ? 'uncertain' : 'good',
  };
}

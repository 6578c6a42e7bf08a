/** Sparkplug B payloads, through Eclipse Tahu's codec. */
import { decodePayload, encodePayload, type UMetric } from 'sparkplug-payload/lib/sparkplugbpayload.js';
import type { Reading } from '../../views/current/readings.ts';

export type Metric = UMetric;

const REBIRTH = 'Node Control/Rebirth';
const TYPES = { float: 'Double', integer: 'Int32', boolean: 'Boolean', text: 'String' } as const;
/** The specification's codes for good and stale, which are the two that can be told of a last known value. */
const QUALITY_CODES = { good: 192, uncertain: 500, bad: 0 } as const;

export function metricOf({ path, point, value, trust }: Reading, isBirth: boolean): Metric {
  const properties: Metric['properties'] = { Quality: { type: 'Int32', value: QUALITY_CODES[trust] } };
  if (isBirth) properties.Documentation = { type: 'String', value: point.doc };
  if (isBirth && point.unit) properties.engUnit = { type: 'String', value: point.unit };
  return { name: path, type: TYPES[point.type], value, properties };
}

export function bdSeqMetric(bdSeq: number): Metric {
  return { name: 'bdSeq', type: 'Int64', value: bdSeq };
}

export function rebirthMetric(): Metric {
  return { name: REBIRTH, type: 'Boolean', value: false };
}

/** Every message but NDEATH has a `seq`. */
export function encode(metrics: readonly Metric[], seq?: number): Buffer {
  const timestamp = Date.now();
  return Buffer.from(
    encodePayload({ timestamp, seq, metrics: metrics.map((metric) => ({ ...metric, timestamp })) }),
  );
}

export function asksForRebirth(payload: Buffer): boolean {
  const { metrics } = decodePayload(payload);
  return metrics?.some(({ name, value }) => name === REBIRTH && value === true) ?? false;
}

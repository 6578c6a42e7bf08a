/** Events travel and are drawn as a column for each field. */
import type { Hit, Hits } from './views.ts';

// biome-ignore format: it only lists the fields.
const FIELDS = [
  'eventId', 'timeS', 'amplitudeDb', 'triggerDb', 'peakKhz', 'magnitudeDb', 'energyEu', 'riseTimeUs', 'durationUs',
  'counts', 'load', 'label', 'saturated', 'interference', 'category', 'diagnoses',
] as const satisfies readonly (keyof Hit)[];

export function columnsOf(hits: readonly Hit[]): Hits {
  return Object.fromEntries(FIELDS.map((field) => [field, hits.map((hit) => hit[field])])) as unknown as Hits;
}

export function hitAt(hits: Hits, index: number): Hit {
  return Object.fromEntries(FIELDS.map((field) => [field, hits[field][index]])) as unknown as Hit;
}

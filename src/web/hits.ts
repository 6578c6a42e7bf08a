/** Events travel and are drawn as a column for each field. */
import type { Hits, Mark } from './views.ts';

const NONE: Hits = {
  eventId: [],
  timeS: [],
  amplitudeDb: [],
  peakKhz: [],
  magnitudeDb: [],
  load: [],
  category: [],
};

export function columnsOf(hits: readonly Mark[]): Hits {
  const fields = Object.keys(hits[0] ?? {}) as (keyof Mark)[];
  return { ...NONE, ...Object.fromEntries(fields.map((field) => [field, hits.map((hit) => hit[field])])) };
}

export function hitAt<Row extends Mark>(hits: Hits, index: number): Row {
  return Object.fromEntries(
    Object.entries(hits).map(([field, column]) => [field, column[index]]),
  ) as unknown as Row;
}

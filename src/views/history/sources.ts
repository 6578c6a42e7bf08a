/** The sources that were located on an asset. */
import type { Location } from '../../records/generated.ts';
import type { History } from './history.ts';
import { loudestKeys } from './panel-queries.ts';
import { KEY_RANGE } from './tables.ts';

export interface Sources {
  /** How many reached each sensor first. */
  readonly zones: readonly { sensor: string; sources: number }[];
  /** Of those with a position: each zone's loudest, and an even share of the others. */
  readonly placed: readonly Pick<
    Location,
    'eventId' | 'sensor' | 'amplitudeDb' | 'method' | 'xMetres' | 'yMetres'
  >[];
}

/** `rows` is SQL for some rows of `locations`. */
export async function sourcesIn(history: History, rows: string, about: number): Promise<Sources> {
  const counts = await history.rows<{
    sensor: string;
    sources: number;
    placed: number;
    loudest: number[] | null;
  }>(
    `SELECT sensor, count(*) AS sources, count(xMetres) AS placed, ${loudestKeys('amplitudeDb')} AS loudest
     FROM ${rows} GROUP BY sensor ORDER BY sensor`,
  );
  const zones = counts.map(({ sensor, sources }) => ({ sensor, sources }));
  const total = counts.reduce((sum, { placed }) => sum + placed, 0);
  if (total === 0) return { zones, placed: [] };
  const placed = await history.rows<Sources['placed'][number]>(`
    SELECT eventId, sensor, amplitudeDb, method, xMetres, yMetres FROM ${rows}
    WHERE xMetres IS NOT NULL AND (eventKey < ${Math.ceil(Math.min(1, about / total) * KEY_RANGE)}
      OR eventKey IN (SELECT unnest([${counts.flatMap(({ loudest }) => loudest ?? []).join(', ')}]::BIGINT[])))
    ORDER BY timeUs, eventId`);
  return { zones, placed };
}

/** The last minutes of every sensor at once, each by its own clock. */
import type { History } from './history.ts';
import type { SensorName } from './queries.ts';

const HOUR_US = 3_600e6;

export interface RecentActivity extends SensorName {
  readonly startS: number;
  readonly widthS: number;
  readonly events: number[];
  readonly severe: number[];
}

interface Window extends SensorName {
  readonly sensorId: number;
  readonly firstUs: number;
  readonly latestUs: number;
}

export async function recentActivity(
  history: History,
  seconds: number,
  widthS: number,
): Promise<RecentActivity[]> {
  const windows = await history.rows<Window>(`SELECT sensorId, asset, sensor, firstUs, latestUs FROM runs
    WHERE latestUs IS NOT NULL QUALIFY heard = max(heard) OVER (PARTITION BY sensorId)`);
  const binOf = (timeUs: number): number => Math.floor(timeUs / 1e6 / widthS);
  const found = new Map<number, RecentActivity>();
  // Sensors whose clocks agree share a query, which then reads only their hour.
  for (const group of Map.groupBy(windows, ({ latestUs }) => Math.floor(latestUs / HOUR_US)).values()) {
    let [fromUs, toUs] = [Infinity, -Infinity];
    for (const { sensorId, asset, sensor, firstUs, latestUs } of group) {
      const first = binOf(Math.max(firstUs, latestUs - seconds * 1e6));
      const zeros = (): number[] => Array(binOf(latestUs) - first + 1).fill(0);
      found.set(sensorId, {
        asset,
        sensor,
        startS: first * widthS,
        widthS,
        events: zeros(),
        severe: zeros(),
      });
      [fromUs, toUs] = [Math.min(fromUs, first * widthS * 1e6), Math.max(toUs, latestUs + 1)];
    }
    const where = `${history.where({ fromUs, toUs })} AND sensorId IN (${group.map(({ sensorId }) => sensorId).join(', ')})`;
    const counted = (series: string, table: string, condition: string): string =>
      `SELECT '${series}' AS series, sensorId, floor(timeUs / ${widthS * 1e6})::BIGINT AS bin, count(*) AS count
       FROM ${table} WHERE ${where} AND ${condition} GROUP BY sensorId, bin`;
    const rows = await history.rows<{
      series: 'events' | 'severe';
      sensorId: number;
      bin: number;
      count: number;
    }>(
      `${counted('events', 'events', 'true')} UNION ALL ${counted('severe', 'states', "flag = 'ok' AND state >= severeFrom")}`,
    );
    for (const { series, sensorId, bin, count } of rows) {
      const { startS, [series]: counts } = found.get(sensorId) as RecentActivity;
      const at = bin - startS / widthS;
      if (at in counts) counts[at] = count;
    }
  }
  return [...found.values()];
}

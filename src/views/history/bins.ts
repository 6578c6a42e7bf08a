/** Events counted in bins of one width. */
import type { Selection } from '../../records/selection.ts';
import type { History } from './history.ts';
import { LOUDEST_DB } from './queries.ts';

/** As in `isCounted`, noise and novel signals have no state. */
const STATE_NAME = "if(flag = 'ok' OR loud, stateName, flag)";

export interface Bin {
  readonly fromUs: number;
  readonly events: number;
  readonly energyEu: number;
  readonly loudestDb: number | null;
  /** Events by the name of their state, or as `noise` and `novel`. */
  readonly states: Record<string, number>;
}

/** The first bin starts with the selection, and the last ends with it. Empty bins are there too. */
export function binsOf(
  history: History,
  selection: Selection & { fromUs: number; toUs: number },
  widthUs: number,
): Promise<Bin[]> {
  const [fromUs, toUs, width] = [selection.fromUs, selection.toUs, widthUs].map(BigInt);
  const where = history.where(selection);
  const bin = `${fromUs} + (timeUs - (${fromUs})) // ${width} * ${width} AS fromUs`;
  return history.rows(`
    SELECT fromUs, coalesce(events, 0) AS events, coalesce(energyEu, 0) AS energyEu, loudestDb,
      coalesce(states, MAP {}) AS states
    FROM range(${fromUs}, ${toUs}, ${width}) bins (fromUs)
    LEFT JOIN (
      SELECT ${bin}, count(*) AS events, sum(energyEu) AS energyEu, max(${LOUDEST_DB}) FILTER (NOT interference) AS loudestDb
      FROM events WHERE ${where} GROUP BY ALL) USING (fromUs)
    LEFT JOIN (
      SELECT fromUs, map(list(name), list(events)) AS states
      FROM (SELECT ${bin}, ${STATE_NAME} AS name, count(*) AS events FROM states WHERE ${where} GROUP BY ALL)
      GROUP BY ALL) USING (fromUs)
    ORDER BY fromUs`);
}

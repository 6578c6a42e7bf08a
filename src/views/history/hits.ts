/** The hit table: one row for each event, with all that was made of it. `export hits` and the API read it by page. */
import { isoTimeOf } from '../../records/event-time.ts';
import type { AeEvent } from '../../records/generated.ts';
import type { Selection } from '../../records/selection.ts';
import { identifier, literal } from './database.ts';
import type { History } from './history.ts';
import type { HitColumn } from './hit-columns.ts';
import { GROUP_US } from './queries.ts';

/** Rows are in order of these two. */
export type HitKey = Pick<AeEvent, 'timeUs' | 'eventId'>;
export type Hit = HitKey & Record<string, string | number | boolean | null>;

export interface HitsPage {
  readonly hits: readonly Hit[];
  /** The `after` of the next page, which may be empty. Null once the end is reached. */
  readonly next: HitKey | null;
}

export const HIT_TOPICS = ['events', 'states', 'diagnoses', 'locations'];

const PAGE_ROWS = 10_000;

/** Up to `limit` rows. Where an event was stored or judged twice, the record that came last counts. */
export async function hitsPage(
  history: History,
  selection: Selection,
  { columns, limit, after }: { columns: readonly HitColumn[]; limit: number; after?: HitKey | null },
): Promise<HitsPage> {
  const onward = `${history.where(selection)} AND ${after ? isAfter(after) : 'true'}`;
  // The page's span of time comes first, so that every table is read only there.
  const [{ count, fromUs, last }] = await history.rows<{ count: number; fromUs: number; last: HitKey }>(`
    SELECT count(*) AS count, min(timeUs) AS fromUs, max(struct_pack(timeUs, eventId)) AS last
    FROM (SELECT timeUs, eventId FROM events WHERE ${onward} ORDER BY timeUs, eventId LIMIT ${limit})`);
  if (count === 0) return { hits: [], next: null };

  const toUs = last.timeUs + 1;
  const inPage = `${onward} AND ${history.where({ fromUs, toUs })} AND NOT (${isAfter(last)})`;
  const near = history.where({ assets: selection.assets, fromUs: fromUs - GROUP_US, toUs: toUs + GROUP_US });
  const latest = (keys: string): string => `QUALIFY seq = max(seq) OVER (PARTITION BY ${keys})`;
  const hits = await history.rows<Hit>(`
    SELECT ${columns.map(({ name, sql }) => `${sql} AS ${identifier(name)}`).join(', ')}
    FROM (FROM events WHERE ${inPage} ${latest('eventId')}) event
    LEFT JOIN (FROM states WHERE ${inPage} ${latest('eventId')}) state ON state.eventId = event.eventId
    LEFT JOIN (
      SELECT eventId, map(list(task), list(struct_pack(label, probability))) AS byTask
      FROM (FROM diagnoses WHERE ${inPage} ${latest('eventId, task')}) GROUP BY eventId
    ) diagnosis ON diagnosis.eventId = event.eventId
    LEFT JOIN (
      FROM (SELECT *, unnest(eventIds) AS hitId FROM locations WHERE ${near})
      WHERE hitId IN (SELECT eventId FROM events WHERE ${inPage})
      QUALIFY row_number() OVER (PARTITION BY hitId ORDER BY seq DESC) = 1
    ) location ON location.hitId = event.eventId
    LEFT JOIN (SELECT asset, runId, min(firstUs) AS firstUs FROM runs GROUP BY ALL) run
      ON run.asset = event.asset AND run.runId = event.runId
    ORDER BY event.timeUs, event.eventId`);
  for (const hit of hits) hit.time = isoTimeOf(hit.timeUs);
  return { hits, next: count < limit ? null : last };
}

/** All pages, each read once the one before has been taken. */
export async function* hitsIn(
  history: History,
  selection: Selection,
  columns: readonly HitColumn[],
): AsyncGenerator<readonly Hit[]> {
  let after: HitKey | null = null;
  do {
    const { hits, next }: HitsPage = await hitsPage(history, selection, { columns, limit: PAGE_ROWS, after });
    yield hits;
    after = next;
  } while (after);
}

function isAfter({ timeUs, eventId }: HitKey): string {
  return `timeUs >= ${BigInt(timeUs)} AND (timeUs > ${BigInt(timeUs)} OR eventId > ${literal(eventId)})`;
}

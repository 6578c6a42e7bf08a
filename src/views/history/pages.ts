/** Reads a table a page at a time, in the order of time. Records of one time keep the order in which they came. */
import { KINDS } from '../../records/kinds.ts';
import type { Selection } from '../../records/selection.ts';
import type { DataKind, RecordOf } from '../../records/stream.ts';
import type { WithoutBulk } from '../../records/without-bulk.ts';
import { columnsOfKind, namesOf } from './columns.ts';
import { identifier } from './database.ts';
import type { History } from './history.ts';

/** So that a short page does not pass over a long run of unwanted rows one query at a time. */
const LEAST_STEP = 500;

/** A row's place in that order. New rows never move it. */
export interface Cursor {
  readonly timeUs: number;
  readonly seq: number;
}

export interface Paging {
  readonly limit: number;
  /** The last row of the page before. */
  readonly after?: Cursor;
  readonly newestFirst?: boolean;
}

export interface Placed<Item> extends Cursor {
  readonly item: Item;
}

/** Anything that can be read by page: a topic, the hits, or the past of a point. */
export type Series<Item> = (
  times: Pick<Selection, 'fromUs' | 'toUs'>,
  paging: Paging,
) => Promise<Placed<Item>[]>;

/** A topic's records, less the bulk arrays. */
export function recordsOf<K extends DataKind>(
  history: History,
  kind: K,
  names: Selection,
): Series<WithoutBulk<RecordOf<K>>> {
  const item = `struct_pack(${namesOf(columnsOfKind(kind))})`;
  return (times, paging) =>
    pageOf(history, kind, item, whereOf(history, kind, { ...names, ...times }), paging);
}

/** What `pick` makes of each item, less those for which it gives undefined. A page is still filled. */
export function picked<From, To>(series: Series<From>, pick: (item: From) => To | undefined): Series<To> {
  return async (times, { limit, after, newestFirst }) => {
    const step = Math.max(limit, LEAST_STEP);
    const found: Placed<To>[] = [];
    for (let cursor = after; ; ) {
      const rows = await series(times, { limit: step, after: cursor, newestFirst });
      for (const row of rows) {
        const item = pick(row.item);
        if (item !== undefined && found.push({ ...row, item }) === limit) return found;
      }
      if (rows.length < step) return found;
      cursor = rows[step - 1];
    }
  };
}

/** As in `isSelected`, a record of a whole asset belongs to each of its sensors. */
export function whereOf(history: History, kind: DataKind, selection: Selection): string {
  return history.where('sensor' in columnsOfKind(kind) ? selection : { ...selection, sensors: undefined });
}

/** `item` and `where` are SQL. The page's ends are found first, so that only its own rows are read whole. */
export async function pageOf<Item>(
  history: History,
  kind: DataKind,
  item: string,
  where: string,
  { limit, after, newestFirst }: Paging,
): Promise<Placed<Item>[]> {
  const order = newestFirst ? 'timeUs DESC, seq DESC' : 'timeUs, seq';
  const rest = after ? beyond(after, newestFirst ? '<' : '>') : 'true';
  const rows = `FROM ${identifier(KINDS[kind].topic)} WHERE ${where} AND ${rest}`;
  const [{ firstUs, lastUs }] = await history.rows<{ firstUs: number | null; lastUs: number }>(
    `SELECT min(timeUs) AS firstUs, max(timeUs) AS lastUs FROM (SELECT timeUs ${rows} ORDER BY ${order} LIMIT ${limit})`,
  );
  if (firstUs === null) return [];
  return history.rows(`SELECT timeUs, seq, ${item} AS item ${rows}
    AND timeUs BETWEEN ${firstUs} AND ${lastUs} ORDER BY ${order} LIMIT ${limit}`);
}

/** A condition for the rows on one side of a cursor. */
export function beyond({ timeUs, seq }: Cursor, side: '<' | '>'): string {
  return `timeUs ${side}= ${timeUs} AND (timeUs ${side} ${timeUs} OR seq ${side} ${seq})`;
}

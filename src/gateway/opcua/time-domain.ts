/** Which rows a HistoryRead asks for, by the rules of OPC UA Part 11 on time domains and bounding values. */
import type { Selection } from '../../records/selection.ts';
import type { Cursor, Series } from '../../views/history/pages.ts';
import { type PreciseDate, timeUsOf } from './date-time.ts';

/** How far past the last value a bound is dated that is missing, where the client has given no end. */
const OPEN_END_US = 1e6;

/** What is still to be read. */
export interface Domain {
  readonly newestFirst: boolean;
  /** Reading starts on this time, and stops short of the end. */
  readonly startUs?: number;
  readonly endUs?: number;
  readonly withBounds: boolean;
  /** The most rows in one answer, and in all of them. */
  readonly perAnswer: number;
  readonly inAll: number;
  readonly hasBegun?: boolean;
  readonly after?: Cursor;
}

/** One without an item stands for a bound that the history does not have. */
export interface Row<Item> {
  readonly timeUs: number;
  readonly item?: Item;
}

interface Details {
  readonly startTime: PreciseDate | null;
  readonly endTime: PreciseDate | null;
  readonly numValuesPerNode: number;
  readonly returnBounds?: boolean;
}

export function domainOf({ startTime, endTime, numValuesPerNode, returnBounds = false }: Details): Domain {
  const [startUs, endUs] = [startTime, endTime].map(timeUsOf);
  const perAnswer = numValuesPerNode || Infinity;
  const common = { withBounds: returnBounds, perAnswer };
  // With one time alone, the count ends the domain.
  if (startUs === undefined) return { ...common, newestFirst: true, startUs: endUs, inAll: perAnswer };
  if (endUs === undefined) return { ...common, newestFirst: false, startUs, inAll: perAnswer };
  // Equal times ask for what there is at that instant.
  return {
    ...common,
    newestFirst: endUs < startUs,
    startUs,
    endUs: endUs + Number(endUs === startUs),
    inAll: Infinity,
  };
}

/** Up to `most` rows, and the rest of the domain if it has more. */
export async function readDomain<Item>(
  series: Series<Item>,
  domain: Domain,
  most: number,
): Promise<{ rows: Row<Item>[]; rest?: Domain }> {
  const { newestFirst, startUs, endUs, withBounds, after } = domain;
  const limit = Math.min(most, domain.perAnswer, domain.inAll);
  const start = withBounds && !domain.hasBegun ? await startBound(series, domain) : [];
  const inside = await series(timesOf(newestFirst, startUs, endUs), { limit: limit + 1, after, newestFirst });
  const end =
    withBounds && inside.length <= limit ? await endBound(series, domain, inside.at(-1) ?? after) : [];
  const found = [...start, ...inside, ...end];
  const rows = found.slice(0, limit);
  const inAll = domain.inAll - rows.length;
  if (found.length <= limit || inAll === 0) return { rows };
  const last = inside[limit - start.length - 1] ?? after;
  return {
    rows,
    rest: { ...domain, inAll, hasBegun: true, after: last && { timeUs: last.timeUs, seq: last.seq } },
  };
}

/** A value right on the start is its own bound. */
async function startBound<Item>(
  series: Series<Item>,
  { newestFirst, startUs }: Domain,
): Promise<Row<Item>[]> {
  if (startUs === undefined) return [];
  const [nearest] = await series(timesOf(!newestFirst, startUs), { limit: 1, newestFirst: !newestFirst });
  return nearest?.timeUs === startUs ? [] : [nearest ?? { timeUs: startUs }];
}

async function endBound<Item>(series: Series<Item>, domain: Domain, last?: Cursor): Promise<Row<Item>[]> {
  const { newestFirst, startUs, endUs } = domain;
  if (endUs !== undefined) {
    const [nearest] = await series(timesOf(newestFirst, endUs), { limit: 1, newestFirst });
    return [nearest ?? { timeUs: endUs }];
  }
  const reachedUs = last?.timeUs ?? startUs;
  return reachedUs === undefined ? [] : [{ timeUs: reachedUs + (newestFirst ? -OPEN_END_US : OPEN_END_US) }];
}

function timesOf(newestFirst: boolean, startUs?: number, endUs?: number): Selection {
  const justAfter = (timeUs?: number): number | undefined => (timeUs === undefined ? undefined : timeUs + 1);
  return newestFirst
    ? { fromUs: justAfter(endUs), toUs: justAfter(startUs) }
    : { fromUs: startUs, toUs: endUs };
}

/** The two things that a client can read from the history: the raw values of a point, and the changes of alarms. */
import {
  DataValue,
  type EventFilter,
  type ExtensionObject,
  HistoryData,
  type HistoryReadRequest,
  type HistoryReadValueId,
  ReadEventDetails,
  ReadRawModifiedDetails,
  resolveNodeId,
  type StatusCode,
  StatusCodes,
  TimestampsToReturn,
  validateContentFilter,
} from 'node-opcua';
import type { Alarm } from '../../records/generated.ts';
import type { History } from '../../views/history/history.ts';
import { picked, recordsOf, type Series } from '../../views/history/pages.ts';
import { pastOf } from '../../views/history/point-history.ts';
import { dateOf } from './date-time.ts';
import { type PlantNodes, variantOf } from './nodes.ts';
import { selectedFields } from './past-event.ts';
import { type Domain, domainOf, type Row, readDomain } from './time-domain.ts';

/** The most in one answer, which its nodes share. */
export const MAX_VALUES = 5000;
export const MAX_EVENTS = 500;
const MAX_SELECT_CLAUSES = 200;
const MAX_FILTER_BYTES = 32 * 1024;
const STAMPS = [TimestampsToReturn.Source, TimestampsToReturn.Server, TimestampsToReturn.Both];

/** Reads one answer's worth, given the number of nodes that share the answer. It holds no rows between answers. */
export type Read = (
  history: History,
  sharedBy: number,
) => Promise<{ data: ExtensionObject; isEmpty: boolean; rest?: Read }>;

/** The read that a request starts on one of its nodes, or why there is none. */
export function readOf(
  request: HistoryReadRequest,
  target: HistoryReadValueId,
  nodes: PlantNodes,
): Read | StatusCode {
  const { historyReadDetails: details, timestampsToReturn } = request;
  const { addressSpace } = nodes.namespace;
  const node = addressSpace.findNode(target.nodeId);
  if (!node) return StatusCodes.BadNodeIdUnknown;
  const { names, point } = nodes.historized.get(node) ?? {};

  if (details instanceof ReadEventDetails && names && !point) {
    const { filter } = details;
    if (!isUsable(filter)) return StatusCodes.BadEventFilterInvalid;
    const alarmsIn = (history: History) =>
      recordsOf(history, 'alarm', names.length > 0 ? { assets: names } : {});
    return reading(domainOf(details), MAX_EVENTS, {
      seriesIn: (history) =>
        picked(alarmsIn(history), (alarm: Alarm) => selectedFields(alarm, filter, nodes)),
      dataOf: (rows) =>
        addressSpace.constructExtensionObject(resolveNodeId('HistoryEvent'), {
          events: rows.map(({ item }) => ({ eventFields: item })),
        }),
    });
  }

  if (details instanceof ReadRawModifiedDetails && !details.isReadModified && names && point?.stored) {
    const { stored } = point;
    if (!STAMPS.includes(timestampsToReturn)) return StatusCodes.BadTimestampsToReturnInvalid;
    if (target.indexRange?.isDefined()) return StatusCodes.BadIndexRangeNoData;
    const dataValueOf = ({ timeUs, item }: Row<number | null>): DataValue =>
      new DataValue({
        ...timestampsOf(timeUs, timestampsToReturn),
        ...(typeof item === 'number'
          ? { value: variantOf(point, item) }
          : { statusCode: item === null ? StatusCodes.BadNoData : StatusCodes.BadBoundNotFound }),
      });
    return reading(domainOf(details), MAX_VALUES, {
      seriesIn: (history) => pastOf(history, stored, names),
      dataOf: (rows) => new HistoryData({ dataValues: rows.map(dataValueOf) }),
    });
  }
  return StatusCodes.BadHistoryOperationUnsupported;
}

interface Source<Item> {
  seriesIn(history: History): Series<Item>;
  dataOf(rows: Row<Item>[]): ExtensionObject;
}

function reading<Item>(domain: Domain, most: number, source: Source<Item>): Read {
  return async (history, sharedBy) => {
    const { rows, rest } = await readDomain(source.seriesIn(history), domain, Math.floor(most / sharedBy));
    return {
      data: source.dataOf(rows),
      isEmpty: rows.length === 0,
      rest: rest && reading(rest, most, source),
    };
  };
}

function isUsable(filter: EventFilter): boolean {
  const clauses = filter.selectClauses?.length ?? 0;
  const isInLimits =
    clauses > 0 && clauses <= MAX_SELECT_CLAUSES && filter.binaryStoreSize() <= MAX_FILTER_BYTES;
  return isInLimits && validateContentFilter(filter.whereClause).isGood();
}

/** The history has only the event's time, which serves as the server's too: many clients can only ask for both. */
function timestampsOf(timeUs: number, wanted: TimestampsToReturn) {
  const time = dateOf(timeUs);
  return {
    ...(wanted !== TimestampsToReturn.Server && {
      sourceTimestamp: time,
      sourcePicoseconds: time.picoseconds,
    }),
    ...(wanted !== TimestampsToReturn.Source && {
      serverTimestamp: time,
      serverPicoseconds: time.picoseconds,
    }),
  };
}

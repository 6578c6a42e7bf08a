/** The HistoryRead service. The library's own would hold a whole result in memory, and reads no events. */
import { randomBytes } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import {
  type HistoryReadRequest,
  HistoryReadResult,
  type HistoryReadValueId,
  type OPCUAServer,
  type StatusCode,
  StatusCodes,
} from 'node-opcua';
import { CrackleError, messageOf } from '../../errors.ts';
import type { Reporter } from '../../reporter.ts';
import type { History, HistorySource } from '../../views/history/history.ts';
import { QueryQueue, TooManyQueries, wholeHistory } from '../query-queue.ts';
import { MAX_EVENTS, MAX_VALUES, type Read, readOf } from './history-reads.ts';
import type { PlantNodes } from './nodes.ts';

const MAX_NODES = 50;
/** Of each session. A new one takes the place of the oldest. */
const MAX_CONTINUATIONS = 100;

/** By the node and the continuation point. */
type Continuations = LRUCache<string, Read>;

export function serveHistory(
  { engine }: OPCUAServer,
  nodes: PlantNodes,
  source: HistorySource,
  reporter: Reporter,
): void {
  Object.assign(engine.historyServerCapabilities, {
    accessHistoryDataCapability: true,
    accessHistoryEventsCapability: true,
    maxReturnDataValues: MAX_VALUES,
    maxReturnEventValues: MAX_EVENTS,
  });
  engine.serverCapabilities.maxHistoryContinuationPoints = MAX_CONTINUATIONS;
  engine.serverCapabilities.operationLimits.maxNodesPerHistoryReadData = MAX_NODES;
  engine.serverCapabilities.operationLimits.maxNodesPerHistoryReadEvents = MAX_NODES;
  const queue = new QueryQueue(1);
  const bySession = new WeakMap<object, Continuations>();

  async function answer(
    request: HistoryReadRequest,
    target: HistoryReadValueId,
    open: Continuations,
    history: History,
  ) {
    const read = target.continuationPoint?.length
      ? (open.get(keyOf(target)) ?? StatusCodes.BadContinuationPointInvalid)
      : readOf(request, target, nodes);
    if (typeof read !== 'function') return resultOf(read);
    const { data, isEmpty, rest } = await read(history, request.nodesToRead?.length ?? 1);
    open.delete(keyOf(target));
    const continuationPoint = rest && randomBytes(16);
    if (continuationPoint) open.set(keyOf({ ...target, continuationPoint }), rest);
    const statusCode = isEmpty ? StatusCodes.GoodNoData : StatusCodes.Good;
    return new HistoryReadResult({ statusCode, historyData: data, continuationPoint });
  }

  function failureOf(error: unknown): HistoryReadResult {
    if (error instanceof TooManyQueries) return resultOf(StatusCodes.BadResourceUnavailable);
    if (error instanceof CrackleError) return resultOf(StatusCodes.BadDataUnavailable);
    reporter.warn(`OPC UA: could not read the history: ${messageOf(error)}`);
    return resultOf(StatusCodes.BadInternalError);
  }

  engine.historyRead = async (context, request) => {
    const targets = request.nodesToRead ?? [];
    const open = bySession.getOrInsertComputed(
      context.session ?? context,
      () => new LRUCache({ max: MAX_CONTINUATIONS }),
    );
    if (request.releaseContinuationPoints)
      return targets.map((target) =>
        resultOf(open.delete(keyOf(target)) ? StatusCodes.Good : StatusCodes.BadContinuationPointInvalid),
      );
    try {
      const history = await wholeHistory(source);
      return await queue.run(async () => {
        const results = [];
        for (const target of targets)
          results.push(await answer(request, target, open, history).catch(failureOf));
        return results;
      });
    } catch (error) {
      return targets.map(() => failureOf(error));
    }
  };
}

function keyOf({
  nodeId,
  continuationPoint,
}: Pick<HistoryReadValueId, 'nodeId' | 'continuationPoint'>): string {
  return `${continuationPoint?.toString('hex')} ${nodeId}`;
}

function resultOf(statusCode: StatusCode): HistoryReadResult {
  return new HistoryReadResult({ statusCode });
}

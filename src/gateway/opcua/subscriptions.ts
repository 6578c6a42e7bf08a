/**
 * What Part 9 asks of event subscriptions and the library does not do. Its own ConditionRefresh goes to every client of
 * the server, and it lets a queue be too short for two alarms at once.
 */
import {
  type CallMethodResultOptions,
  CreateMonitoredItemsRequest,
  checkFilter,
  DataType,
  EventFieldList,
  EventFilter,
  extractEventFields,
  FilterContextOnAddressSpace,
  type IEventData,
  type ISessionContext,
  ModifyMonitoredItemsRequest,
  type MonitoredItem,
  MonitoringMode,
  type OPCUAServer,
  ServerSession,
  SessionContext,
  type StatusCode,
  StatusCodes,
  type Variant,
} from 'node-opcua';
import type { Conditions } from './conditions.ts';

/** The most that the library allows. */
const EVENT_QUEUE_SIZE = 5000;

type EventItem = MonitoredItem & { filter: EventFilter };

/** Many clients ask for a queue of 0, which means the server's default. The library would keep one event. */
export function lengthenEventQueues(server: OPCUAServer): void {
  server.on('request', (request) => {
    const items =
      (request instanceof CreateMonitoredItemsRequest && request.itemsToCreate) ||
      (request instanceof ModifyMonitoredItemsRequest && request.itemsToModify);
    for (const { requestedParameters } of items || []) {
      if (requestedParameters.filter instanceof EventFilter) requestedParameters.queueSize = EVENT_QUEUE_SIZE;
    }
  });
}

/** ConditionRefresh takes a subscription, and ConditionRefresh2 one of its items as well. */
export function bindRefresh({ engine }: OPCUAServer, conditions: Conditions): void {
  const { addressSpace } = engine;

  function marker(name: string): IEventData {
    const type = addressSpace?.findEventType(name);
    if (!addressSpace || !type) throw new TypeError(`the OPC UA server has no ${name}`);
    const sourceNode = { dataType: DataType.NodeId, value: addressSpace.rootFolder.objects.server.nodeId };
    return addressSpace.constructEventData(type, { sourceNode });
  }

  function refresh({ session }: ISessionContext, subscriptionId: number, itemId?: number): StatusCode {
    const subscription = session instanceof ServerSession && session.getSubscription(subscriptionId);
    if (!subscription) {
      const isAnothers = engine.findSubscription(subscriptionId);
      return isAnothers ? StatusCodes.BadUserAccessDenied : StatusCodes.BadSubscriptionIdInvalid;
    }
    const ids = itemId === undefined ? [...subscription.getMonitoredItems().serverHandles] : [itemId];
    const items = ids.map((id) => subscription.getMonitoredItem(id)).filter(isEventItem);
    if (items.length === 0)
      return itemId === undefined ? StatusCodes.BadNothingToDo : StatusCodes.BadMonitoredItemIdInvalid;

    const [start, end] = [marker('RefreshStartEventType'), marker('RefreshEndEventType')];
    for (const item of items.filter(({ monitoringMode }) => monitoringMode !== MonitoringMode.Disabled)) {
      const standing = conditions.standingAt(item.node).filter((event) => passes(item.filter, event));
      // No filter keeps the start and the end from a client.
      enqueue(item, [start, ...standing, end]);
    }
    return StatusCodes.Good;
  }

  for (const name of ['ConditionRefresh', 'ConditionRefresh2']) {
    addressSpace
      ?.findObjectType('ConditionType')
      ?.getMethodByName(name)
      ?.bindMethod(async (ids: Variant[], context: ISessionContext): Promise<CallMethodResultOptions> => {
        return { statusCode: refresh(context, ids[0].value, ids[1]?.value) };
      });
  }
}

function isEventItem(item: MonitoredItem | null): item is EventItem {
  return item?.filter instanceof EventFilter;
}

function passes({ whereClause }: EventFilter, event: IEventData): boolean {
  return checkFilter(new FilterContextOnAddressSpace(SessionContext.defaultContext, event), whereClause);
}

/** A queue that is full drops its oldest events, but none of these. */
function enqueue(item: EventItem, events: readonly IEventData[]): void {
  const { clientHandle, filter, queue, queueSize } = item;
  const added = events.map((event) => {
    const eventFields = extractEventFields(SessionContext.defaultContext, filter.selectClauses ?? [], event);
    return new EventFieldList({ clientHandle, eventFields });
  });
  item.queue = [...queue, ...added].slice(-Math.max(queueSize, added.length));
}

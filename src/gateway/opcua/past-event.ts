/** An alarm's change from the history, put through a client's event filter. */
import {
  AttributeIds,
  type BrowsePath,
  checkFilter,
  DataType,
  type EventFilter,
  type FilterContext,
  NodeClass,
  NodeId,
  type NodeIdLike,
  NodeIdType,
  type QualifiedName,
  resolveNodeId,
  type SimpleAttributeOperand,
  StatusCodes,
  Variant,
  type VariantOptions,
} from 'node-opcua';
import type { Alarm } from '../../records/generated.ts';
import { alarmEventOf } from './alarm-event.ts';
import { idOf, type PlantNodes } from './nodes.ts';

const EVENT_TYPE = resolveNodeId('AlarmConditionType');
/** The states of ShelvedStateMachineType. */
const SHELVING_STATES = { Unshelved: 'i=2930', TimedShelved: 'i=2932' };
/** What a live event has from the server's memory, and no record holds. */
const NOT_STORED = /^LastSeverity|TransitionTime$|^Comment\/SourceTimestamp$|^ShelvingState\/UnshelveTime$/;

/** The fields that the filter selects, or undefined if the event does not pass it. */
export function selectedFields(alarm: Alarm, filter: EventFilter, nodes: PlantNodes): Variant[] | undefined {
  const event = new PastEvent(alarm, nodes);
  if (!checkFilter(event, filter.whereClause)) return undefined;
  return filter.selectClauses?.map((clause) => event.select(clause));
}

/** The library's filter reads an event by browsing its nodes. A past event has none, so a field's path serves as its id. */
class PastEvent implements FilterContext {
  readonly eventSource: NodeId;
  readonly #addressSpace: PlantNodes['namespace']['addressSpace'];
  readonly #fields: Map<string, VariantOptions>;

  constructor(alarm: Alarm, { namespace }: PlantNodes) {
    const event = alarmEventOf(alarm);
    const plantId = (id: string): NodeId => new NodeId(NodeIdType.STRING, id, namespace.index);
    this.#addressSpace = namespace.addressSpace;
    this.eventSource = plantId(event.conditionId);
    this.#fields = new Map(
      Object.entries({
        EventId: { dataType: DataType.ByteString, value: event.eventId },
        EventType: id(EVENT_TYPE),
        SourceNode: id(plantId(idOf(event.sourceNames))),
        SourceName: string(event.sourceName),
        Time: time(event.time),
        ReceiveTime: time(event.time),
        Message: text(event.message),
        Severity: { dataType: DataType.UInt16, value: event.severity },
        ConditionClassId: id(resolveNodeId(event.conditionClass)),
        ConditionClassName: text(event.conditionClass),
        ConditionName: string(event.conditionName),
        BranchId: id(NodeId.nullNodeId),
        InputNode: id(NodeId.nullNodeId),
        Retain: flag(event.retain),
        Quality: { dataType: DataType.StatusCode, value: StatusCodes.Good },
        'Quality/SourceTimestamp': time(event.time),
        Comment: text(event.comment),
        ClientUserId: string(event.user),
        ...twoStates('EnabledState', true, 'Enabled', 'Disabled'),
        ...twoStates('ActiveState', event.isActive, 'Active', 'Inactive'),
        AckedState: text(event.isAcknowledged ? 'Acknowledged' : 'Unacknowledged'),
        'AckedState/Id': flag(event.isAcknowledged),
        SuppressedOrShelved: flag(event.shelving !== 'Unshelved'),
        MaxTimeShelved: { dataType: DataType.Double, value: event.maxTimeShelved },
        'ShelvingState/CurrentState': text(event.shelving),
        'ShelvingState/CurrentState/Id': id(resolveNodeId(SHELVING_STATES[event.shelving])),
      }),
    );
  }

  select({ browsePath, attributeId }: SimpleAttributeOperand): Variant {
    const path = pathOf(browsePath ?? []);
    // That is how a client asks for the ConditionId.
    if (path === '' && attributeId === AttributeIds.NodeId) return new Variant(id(this.eventSource));
    if (NOT_STORED.test(path))
      return new Variant({ dataType: DataType.StatusCode, value: StatusCodes.BadNoData });
    return new Variant(this.#fields.get(path));
  }

  browsePath({ relativePath }: BrowsePath): NodeId | null {
    const path = pathOf((relativePath.elements ?? []).map(({ targetName }) => targetName));
    return this.#fields.has(path) ? new NodeId(NodeIdType.STRING, path) : null;
  }

  readNodeValue(field: NodeIdLike): Variant {
    return new Variant(this.#fields.get(String((field as NodeId).value)));
  }

  getNodeClass(nodeId: NodeId): NodeClass {
    if (nodeId === this.eventSource) return NodeClass.Object;
    return this.#addressSpace.findNode(nodeId)?.nodeClass ?? NodeClass.Variable;
  }

  getTypeDefinition(): NodeId {
    return EVENT_TYPE;
  }

  isSubtypeOf(nodeId: NodeId, baseId: NodeId): boolean {
    const [type, base] = [nodeId, baseId].map((id) => this.#addressSpace.findObjectType(id));
    return Boolean(base && type?.isSubtypeOf(base));
  }
}

function pathOf(names: readonly QualifiedName[]): string {
  return names.join('/');
}

function twoStates(name: string, isTrue: boolean, yes: string, no: string): Record<string, VariantOptions> {
  return {
    [name]: text(isTrue ? yes : no),
    [`${name}/Id`]: flag(isTrue),
    [`${name}/EffectiveDisplayName`]: text(isTrue ? yes : no),
    [`${name}/TrueState`]: text(yes),
    [`${name}/FalseState`]: text(no),
  };
}

const id = (value: NodeId): VariantOptions => ({ dataType: DataType.NodeId, value });
const flag = (value: boolean): VariantOptions => ({ dataType: DataType.Boolean, value });
const string = (value: string): VariantOptions => ({ dataType: DataType.String, value });
const text = (text: string): VariantOptions => ({ dataType: DataType.LocalizedText, value: { text } });
const time = (value: Date): VariantOptions => ({ dataType: DataType.DateTime, value });

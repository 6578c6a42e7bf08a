/** Each alarm as an OPC UA condition, which only mirrors it: Kafka keeps the state, and methods send commands. */
import {
  type BaseNode,
  DataType,
  type IEventData,
  type MonitoredItem,
  NodeId,
  StatusCodes,
  type UAAlarmConditionEx,
  Variant,
} from 'node-opcua';
import type { Alarm } from '../../records/generated.ts';
import type { Plant } from '../../views/current/plant.ts';
import { escaped } from '../../views/current/readings.ts';
import { type AlarmEvent, alarmEventOf } from './alarm-event.ts';
import type { PlantNodes } from './nodes.ts';

/** How many of an occurrence's events a client may acknowledge by. */
const MAX_EVENT_IDS = 20;

export interface Mirror {
  readonly node: UAAlarmConditionEx;
  alarm: Alarm;
  /** The events of this occurrence, in hex. */
  eventIds: string[];
  lastEvent?: IEventData;
}

export class Conditions {
  /** Hears of each condition when it is made. */
  onCondition?: (node: UAAlarmConditionEx) => void;
  readonly #nodes: PlantNodes;
  readonly #plant: Plant;
  readonly #byAlarm = new Map<string, Mirror>();
  readonly #byNode = new Map<BaseNode | undefined, Mirror>();

  constructor(nodes: PlantNodes, plant: Plant) {
    this.#nodes = nodes;
    this.#plant = plant;
  }

  /** Call it before clients can connect: they then learn of standing alarms only by ConditionRefresh. */
  start(): void {
    for (const alarm of this.#plant.alarms) if (alarm.state !== 'normal') this.#show(alarm);
    this.#plant.on('alarm', this.#show);
  }

  stop(): void {
    this.#plant.off('alarm', this.#show);
  }

  /** The mirror of a condition, or of its shelving state. */
  at(node: BaseNode | undefined): Mirror | undefined {
    return this.#byNode.get(node);
  }

  /** The last event of each alarm that is not back to normal, as far as a subscriber to this node hears of it. */
  standingAt(notifier: MonitoredItem['node']): IEventData[] {
    const { server } = this.#nodes.namespace.addressSpace.rootFolder.objects;
    const hearsAll = notifier === server || notifier === this.#nodes.objectOf([]);
    return [...this.#byAlarm.values()]
      .filter(({ alarm }) => alarm.state !== 'normal')
      .filter(({ node }) => hearsAll || notifier === node || notifier === node.conditionOfNode())
      .flatMap(({ lastEvent }) => lastEvent ?? []);
  }

  readonly #show = (alarm: Alarm): void => {
    const event = alarmEventOf(alarm);
    const mirror = this.#byAlarm.get(event.conditionId) ?? this.#add(alarm, event);
    const { node } = mirror;
    const branch = node.currentBranch();
    if (alarm.occurrence !== mirror.alarm.occurrence) mirror.eventIds = [];
    mirror.alarm = alarm;

    branch.setActiveState(event.isActive);
    branch.setAckedState(event.isAcknowledged);
    branch.setComment(event.comment);
    branch.setClientUserId(event.user);
    if (node.shelvingState?.getCurrentState() !== event.shelving)
      node.shelvingState?.setState(event.shelving);
    raise(node, event);
    mirror.eventIds = [...mirror.eventIds, event.eventId.toString('hex')].slice(-MAX_EVENT_IDS);
  };

  #add(alarm: Alarm, event: AlarmEvent): Mirror {
    const { namespace } = this.#nodes;
    const source = this.#nodes.objectOf(event.sourceNames);
    const node = namespace.instantiateAlarmCondition('AlarmConditionType', {
      nodeId: `s=${event.conditionId}`,
      browseName: 'Condition',
      componentOf: this.#nodes.folderIn(this.#nodes.folderIn(source, 'Alarms'), escaped(alarm.rule)),
      conditionName: event.conditionName,
      conditionSource: source,
      conditionClass: namespace.addressSpace.findObjectType(event.conditionClass),
      inputNode: NodeId.nullNodeId,
      maxTimeShelved: event.maxTimeShelved,
      optionals: ['ShelvingState'],
    });
    node.sourceName.setValueFromSource({ dataType: DataType.String, value: event.sourceName });
    const mirror: Mirror = { node, alarm, eventIds: [] };
    node.on('event', (raised: IEventData) => {
      mirror.lastEvent = raised;
    });
    const remainingMs = (): number => Math.max(0, (mirror.alarm.shelvedUntilUs ?? 0) / 1000 - Date.now());
    node.shelvingState?.unshelveTime.bindVariable(
      { get: () => new Variant({ dataType: DataType.Double, value: remainingMs() }) },
      true,
    );
    this.#byAlarm.set(event.conditionId, mirror);
    this.#byNode.set(node, mirror).set(node.shelvingState ?? node, mirror);
    this.onCondition?.(node);
    return mirror;
  }
}

/** The library takes no EventId from its caller. It asks the address space for one, which here gives that of the event. */
function raise(node: UAAlarmConditionEx, { eventId, message, severity, retain, time }: AlarmEvent): void {
  const { addressSpace } = node;
  const { generateEventId } = addressSpace;
  addressSpace.generateEventId = () =>
    new Variant({ dataType: DataType.ByteString, value: eventId }) as never;
  try {
    node.raiseNewCondition({ message, severity, retain, time, quality: StatusCodes.Good });
  } finally {
    addressSpace.generateEventId = generateEventId;
  }
}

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
import { MAX_SILENCE_SECONDS } from '../../records/commands.ts';
import type { Alarm } from '../../records/generated.ts';
import { isHealthRule } from '../../views/current/health-rules.ts';
import { type Plant, SITE } from '../../views/current/plant.ts';
import { escaped } from '../../views/current/readings.ts';
import type { PlantNodes } from './nodes.ts';

const SEVERITIES = { low: 300, medium: 600, high: 900 } as const;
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
    const { state, active, reason, priority, timeUs, change } = alarm;
    const mirror = this.#byAlarm.get(JSON.stringify([alarm.asset, alarm.rule])) ?? this.#add(alarm);
    const { node } = mirror;
    const branch = node.currentBranch();
    if (alarm.occurrence !== mirror.alarm.occurrence) mirror.eventIds = [];
    mirror.alarm = alarm;

    branch.setActiveState(active);
    branch.setAckedState(alarm.acknowledgedBy !== null);
    branch.setComment(alarm.comment ?? '');
    branch.setClientUserId((change === 'shelved' ? alarm.shelvedBy : alarm.acknowledgedBy) ?? '');
    const shelving = state === 'shelved' ? 'TimedShelved' : 'Unshelved';
    if (node.shelvingState?.getCurrentState() !== shelving) node.shelvingState?.setState(shelving);
    node.raiseNewCondition({
      message: reason.message,
      severity: SEVERITIES[priority],
      quality: StatusCodes.Good,
      retain: state !== 'normal',
      time: new Date(timeUs / 1000),
    });
    mirror.eventIds = [...mirror.eventIds, branch.getEventId().toString('hex')].slice(-MAX_EVENT_IDS);
  };

  #add(alarm: Alarm): Mirror {
    const { asset, rule } = alarm;
    const { namespace } = this.#nodes;
    const source = this.#nodes.objectOf(asset === SITE ? [] : [asset]);
    const folder = this.#nodes.folderIn(this.#nodes.folderIn(source, 'Alarms'), escaped(rule));
    const node = namespace.instantiateAlarmCondition('AlarmConditionType', {
      nodeId: `s=${folder.nodeId.value}/Condition`,
      browseName: 'Condition',
      componentOf: folder,
      conditionName: rule,
      conditionSource: source,
      conditionClass: namespace.addressSpace.findObjectType(
        isHealthRule(rule) ? 'SystemConditionClassType' : 'ProcessConditionClassType',
      ),
      inputNode: NodeId.nullNodeId,
      maxTimeShelved: MAX_SILENCE_SECONDS * 1000,
      optionals: ['ShelvingState'],
    });
    node.sourceName.setValueFromSource({ dataType: DataType.String, value: asset || 'Crackle' });
    const mirror: Mirror = { node, alarm, eventIds: [] };
    node.on('event', (event: IEventData) => {
      mirror.lastEvent = event;
    });
    const remainingMs = (): number => Math.max(0, (mirror.alarm.shelvedUntilUs ?? 0) / 1000 - Date.now());
    node.shelvingState?.unshelveTime.bindVariable(
      { get: () => new Variant({ dataType: DataType.Double, value: remainingMs() }) },
      true,
    );
    this.#byAlarm.set(JSON.stringify([asset, rule]), mirror);
    this.#byNode.set(node, mirror).set(node.shelvingState ?? node, mirror);
    this.onCondition?.(node);
    return mirror;
  }
}

/** The plant as OPC UA objects and variables. A node's id is its path, so it is the same after every start. */
import { setImmediate as yieldToClients } from 'node:timers/promises';
import {
  type AddressSpace,
  type BaseNode,
  DataType,
  EventNotifierFlags,
  type Namespace,
  StatusCodes,
  type UAObject,
  type UAVariable,
  type VariantOptions,
} from 'node-opcua';
import type { Plant } from '../../views/current/plant.ts';
import type { Point, Value } from '../../views/current/points.ts';
import { escaped, type Reading, readingsOf } from '../../views/current/readings.ts';
import { type Subject, subjectsOf } from '../../views/current/subjects.ts';

const NAMESPACE_URI = 'urn:crackle:plant';
const EVENTS = EventNotifierFlags.SubscribeToEvents | EventNotifierFlags.HistoryRead;
const SLICE_MS = 20;

const TYPES = {
  float: { dataType: DataType.Double, empty: Number.NaN },
  integer: { dataType: DataType.Int32, empty: -1 },
  boolean: { dataType: DataType.Boolean, empty: false },
  text: { dataType: DataType.String, empty: '' },
} as const;

const STATUS = {
  good: StatusCodes.Good,
  uncertain: StatusCodes.UncertainLastUsableValue,
  bad: StatusCodes.BadNoCommunication,
} as const;

export class PlantNodes {
  readonly namespace: Namespace;
  /** The nodes that have a history: the variables of stored points, and the objects that tell of alarms. */
  readonly historized = new Map<BaseNode, { names: Subject['names']; point?: Point }>();
  /** Hears of each asset's object when it is made. */
  onAsset?: (asset: string, node: UAObject) => void;
  readonly #plant: Plant;
  readonly #objects = new Map<string, UAObject>();
  /** By subject, then by path. */
  readonly #variables = new Map<string, Map<string, { node: UAVariable; shown?: Reading }>>();
  #refreshing?: Promise<void>;
  #isStopped = false;

  constructor(addressSpace: AddressSpace, plant: Plant) {
    this.namespace = addressSpace.registerNamespace(NAMESPACE_URI);
    this.#plant = plant;
    const { server } = addressSpace.rootFolder.objects;
    server.setEventNotifier(EVENTS);
    this.historized.set(server, { names: [] });
  }

  /** Making nodes is slow, so a large plant is done in slices, between which everything else goes on. */
  refresh(): Promise<void> {
    this.#refreshing ??= this.#showAll().finally(() => {
      this.#refreshing = undefined;
    });
    return this.#refreshing;
  }

  async stop(): Promise<void> {
    this.#isStopped = true;
    await this.#refreshing;
  }

  /** The object of the site (no names), of an asset or of a sensor. */
  objectOf(names: Subject['names']): UAObject {
    const id = idOf(names);
    const known = this.#objects.get(id);
    if (known) return known;

    const { objects } = this.namespace.addressSpace.rootFolder;
    const [asset, sensor] = names;
    const above = names.length > 0 ? this.objectOf(names.slice(0, -1)) : objects.server;
    const node = this.namespace.addObject({
      nodeId: `s=${id}`,
      browseName: this.#named(names.at(-1) ?? 'Crackle'),
      organizedBy:
        names.length > 0 ? this.folderIn(above, sensor === undefined ? 'Assets' : 'Sensors') : objects,
      // Events bubble up along these, so that a client can listen to the server, the site or one asset.
      ...(sensor === undefined && { eventNotifier: EVENTS, eventSourceOf: above }),
    });
    this.#objects.set(id, node);
    if (sensor === undefined) this.historized.set(node, { names });
    if (names.length === 1) this.onAsset?.(asset, node);
    return node;
  }

  folderIn(parent: UAObject, name: string): UAObject {
    const id = `${parent.nodeId.value}/${name}`;
    const folder =
      this.#objects.get(id) ??
      this.namespace.addObject({
        nodeId: `s=${id}`,
        browseName: this.#named(name),
        typeDefinition: 'FolderType',
        organizedBy: parent,
      });
    this.#objects.set(id, folder);
    return folder;
  }

  async #showAll(): Promise<void> {
    let sliceStartMs = performance.now();
    for (const subject of subjectsOf(this.#plant)) {
      if (this.#isStopped) return;
      this.#show(subject);
      if (performance.now() - sliceStartMs < SLICE_MS) continue;
      await yieldToClients();
      sliceStartMs = performance.now();
    }
  }

  #show(subject: Subject): void {
    const id = idOf(subject.names);
    const variables = this.#variables.get(id) ?? new Map();
    this.#variables.set(id, variables);
    const readings = readingsOf(subject, Date.now());
    for (const reading of readings) {
      if (!variables.has(reading.path))
        variables.set(reading.path, { node: this.#addVariable(subject, reading) });
      setValue(variables.get(reading.path), reading);
    }
    if (variables.size === readings.length) return;
    // A new model may have fewer states, and what is gone must not keep its last value.
    const paths = new Set(readings.map(({ path }) => path));
    for (const [path, variable] of variables) {
      if (!paths.has(path)) setValue(variable, { ...variable.shown, value: null });
    }
  }

  #addVariable({ names }: Subject, { point, path }: Reading): UAVariable {
    const steps = path.split('/');
    const parent = steps
      .slice(0, -1)
      .reduce((above, step) => this.folderIn(above, step), this.objectOf(names));
    const accessLevel = point.stored ? 'CurrentRead | HistoryRead' : 'CurrentRead';
    const node = this.namespace.addVariable({
      nodeId: `s=${idOf(names)}/${path}`,
      browseName: this.#named(steps[steps.length - 1]),
      description: point.unit ? `${point.doc} In ${point.unit}.` : point.doc,
      componentOf: parent,
      dataType: TYPES[point.type].dataType,
      accessLevel,
      userAccessLevel: accessLevel,
      historizing: point.stored !== undefined,
      minimumSamplingInterval: 0,
    });
    if (point.stored) this.historized.set(node, { names, point });
    return node;
  }

  /** Given as text, a name such as `2:left` would be read as a namespace and a name. */
  #named(name: string): { name: string; namespaceIndex: number } {
    return { name, namespaceIndex: this.namespace.index };
  }
}

export function idOf([asset, sensor]: Subject['names']): string {
  if (asset === undefined) return 'Crackle';
  return `Crackle/Assets/${escaped(asset)}${sensor === undefined ? '' : `/Sensors/${escaped(sensor)}`}`;
}

export function variantOf({ type }: Point, value: Value): VariantOptions {
  const { dataType, empty } = TYPES[type];
  return { dataType, value: value ?? empty };
}

function setValue(variable: { node: UAVariable; shown?: Reading }, reading: Reading): void {
  const { point, value, trust } = reading;
  if (variable.shown?.value === value && variable.shown.trust === trust) return;
  const status = value === null && trust !== 'bad' ? StatusCodes.BadNoData : STATUS[trust];
  variable.node.setValueFromSource(variantOf(point, value), status);
  variable.shown = reading;
}

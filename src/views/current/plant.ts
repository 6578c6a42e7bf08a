/** The one picture of the plant that every protocol shows. It is fed record by record, from any runner. */
import { EventEmitter } from 'node:events';
import { nextAlarm } from '../../models/alarm-lifecycle.ts';
import { resetsStage } from '../../operators/pool.ts';
import { commandError, nextInhibit } from '../../records/commands.ts';
import type { Alarm, Command } from '../../records/generated.ts';
import { DATA_KINDS, isInOwnTopic, KINDS } from '../../records/kinds.ts';
import { type DataKind, type DataRecord, isMarker, type StreamRecord } from '../../records/stream.ts';
import type { Batch, View } from '../log/log.ts';
import { isHealthRule } from './health-rules.ts';
import { type Holder, remember } from './latest.ts';
import type { Quality } from './quality.ts';
import { hear, newSensorView, type SensorRecord, type SensorView } from './sensor-view.ts';

/** The asset of the alarms that concern the whole site. */
export const SITE = '';

/** Of assets and sensors together. Only a faulty producer makes up more names, and it must not fill the memory. */
export const MAX_NAMES = 10_000;

export interface AssetView extends Holder {
  readonly asset: string;
  /** The plant's version when this or one of its sensors last changed. */
  version: number;
  readonly sensors: Map<string, SensorView>;
  /** By rule. An alarm that has returned to normal stays. */
  readonly alarms: Map<string, Alarm>;
  /** For each active health alarm, the sensors or stages that it has named. */
  readonly faulty: Map<string, readonly string[]>;
  inhibit: Command | undefined;
}

interface PlantEvents {
  /** A sensor has reported for the first time. */
  newcomer: [view: SensorView];
  /** An alarm has just changed. */
  alarm: [alarm: Alarm];
}

export class Plant extends EventEmitter<PlantEvents> implements View {
  readonly topics = [
    'events',
    'alarms',
    ...DATA_KINDS.flatMap((kind) => (KINDS[kind].latest ? KINDS[kind].topic : [])),
  ];
  readonly assets = new Map<string, AssetView>();
  readonly site = newAssetView(SITE);
  /** Rises with every change. A reader keeps the version that it has seen, and asks at its own pace. */
  version = 0;
  /** Whether there has been a record for whose asset or sensor there was no room. */
  hasLeftOut = false;
  readonly #maxNames: number;
  #names = 0;

  constructor(maxNames = MAX_NAMES) {
    super();
    this.#maxNames = maxNames;
  }

  get sensors(): SensorView[] {
    return [...this.assets.values()].flatMap(({ sensors }) => [...sensors.values()]);
  }

  /** The site's alarms and those of every asset, in any state. */
  get alarms(): Alarm[] {
    return [this.site, ...this.assets.values()].flatMap(({ alarms }) => [...alarms.values()]);
  }

  viewOf(asset: string): AssetView | undefined {
    return asset === SITE ? this.site : this.assets.get(asset);
  }

  changedSince(version: number): AssetView[] {
    return [...this.assets.values()].filter((asset) => asset.version > version);
  }

  apply({ topic, records, atMs = Date.now() }: Batch): void {
    for (const record of records) if ('asset' in record && 'timeUs' in record) this.add(topic, record, atMs);
  }

  /** `atMs` is when the record came, by the wall clock. */
  add(topic: string, record: StreamRecord, atMs = Date.now()): void {
    if (!belongsIn(topic, record)) return;
    if (!this.#hasRoomFor(record)) this.hasLeftOut = true;
    else if (record.kind === 'event' || isMarker(record)) this.#hear(record, atMs);
    else if (record.kind === 'command') this.#obey(record);
    else if (record.kind === 'alarm') {
      this.#changeAsset(record.asset).alarms.set(record.rule, record);
      this.emit('alarm', record);
    } else this.#remember(record);
  }

  /**
   * Some records of this kind were skipped, and unknown is better than out of date. An asset's own stay: a damage
   * index comes only with an event, so one that was forgotten might be unknown for months.
   */
  forget(kind: DataKind, isAffected: (asset: string) => boolean): void {
    for (const view of this.sensors.filter(({ asset }) => isAffected(asset))) {
      if (kind === 'event') view.rate = null;
      else delete view.latest[kind];
    }
  }

  restore(views: readonly AssetView[]): void {
    for (const view of views) {
      const { sensors } = Object.assign(this.#changeAsset(view.asset), view, { version: this.version });
      for (const sensor of sensors.values()) sensor.version = this.version;
      this.#names += sensors.size;
    }
  }

  setQuality(view: SensorView, quality: Quality): void {
    if (view.quality !== quality) this.change(view).quality = quality;
  }

  /** A sensor's view, made if it is new and marked as changed. */
  change({ asset, sensor }: { asset: string; sensor: string }): SensorView {
    const { sensors, version } = this.#changeAsset(asset);
    if (!sensors.has(sensor)) this.#names++;
    const view = sensors.get(sensor) ?? newSensorView(asset, sensor);
    view.version = version;
    sensors.set(sensor, view);
    return view;
  }

  #hasRoomFor(record: StreamRecord): boolean {
    const view = this.viewOf(record.asset);
    const sensor = 'sensor' in record && record.kind !== 'alarm' ? record.sensor : null;
    return (
      this.#names < this.#maxNames || (view !== undefined && (sensor === null || view.sensors.has(sensor)))
    );
  }

  #remember(record: DataRecord): void {
    const { latest } = KINDS[record.kind];
    if (latest) remember(latest === 'asset' ? this.#changeAsset(record.asset) : this.change(record), record);
  }

  #hear(record: SensorRecord, atMs: number): void {
    const view = this.change(record);
    const isNew = view.heardAtMs === null;
    hear(view, record, atMs, this.viewOf(record.asset)?.inhibit !== undefined);
    if (isNew) this.emit('newcomer', view);
  }

  /** Commands for damage alarms are the lifecycle operator's. */
  #obey(command: Command): void {
    const { asset, action, rule } = command;
    if (commandError(command)) return;
    if (action === 'inhibit' || action === 'release') {
      const view = action === 'inhibit' || this.viewOf(asset) ? this.#changeAsset(asset) : undefined;
      if (view) view.inhibit = nextInhibit(view.inhibit, command);
    } else if (action === 'reset') {
      for (const view of this.viewOf(asset)?.sensors.values() ?? []) {
        if (resetsStage(command, view.sensor)) delete this.change(view).latest.stage;
      }
    } else if (isHealthRule(rule)) {
      const alarm = nextAlarm(this.viewOf(asset)?.alarms.get(rule), command);
      if (alarm) this.add('alarms', alarm);
    }
  }

  #changeAsset(asset: string): AssetView {
    if (!this.viewOf(asset)) this.#names++;
    const view = this.viewOf(asset) ?? newAssetView(asset);
    view.version = ++this.version;
    if (view !== this.site) this.assets.set(asset, view);
    return view;
  }
}

function newAssetView(asset: string): AssetView {
  return {
    asset,
    version: 0,
    sensors: new Map(),
    alarms: new Map(),
    faulty: new Map(),
    inhibit: undefined,
    latest: {},
  };
}

/** Markers and commands pass through many topics, and count in one: a reset among the stages that it ends. */
function belongsIn(topic: string, record: StreamRecord): boolean {
  if (record.kind === 'command') return topic === (record.action === 'reset' ? 'stages' : 'conditions');
  return isMarker(record) ? topic === 'events' : isInOwnTopic(record, topic);
}

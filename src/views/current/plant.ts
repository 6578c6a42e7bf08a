/** The one picture of the plant that every protocol shows. It is fed record by record, from any runner. */
import { EventEmitter } from 'node:events';
import { nextAlarm } from '../../models/alarm-lifecycle.ts';
import { resetsStage } from '../../operators/pool.ts';
import { commandError, nextInhibit } from '../../records/commands.ts';
import type { Alarm, Command } from '../../records/generated.ts';
import { isMarker, type StreamRecord } from '../../records/stream.ts';
import { restoredRate } from './event-rate.ts';
import { isHealthRule } from './health-rules.ts';
import type { Quality } from './quality.ts';
import { hear, learn, newSensorView, type SensorRecord, type SensorView } from './sensor-view.ts';

/** The asset of the alarms that concern the whole site. */
export const SITE = '';

/** Of assets and sensors together. Only a faulty producer makes up more names, and it must not fill the memory. */
export const MAX_NAMES = 10_000;

export interface AssetView {
  readonly asset: string;
  /** The plant's version when this or one of its sensors last changed. */
  version: number;
  readonly sensors: Map<string, SensorView>;
  /** By rule. An alarm that has returned to normal stays. */
  readonly alarms: Map<string, Alarm>;
  /** For each active health alarm, the sensors or stages that it has named. */
  readonly faulty: Map<string, readonly string[]>;
  inhibit: Command | undefined;
  /** Null until the asset has had a state. */
  damageIndex: number | null;
}

interface PlantEvents {
  /** Every record that was added, for whoever keeps a history. Of the markers, only those of `events`. */
  record: [record: StreamRecord];
  /** A sensor has reported for the first time. */
  newcomer: [view: SensorView];
  /** An alarm has just changed. */
  alarm: [alarm: Alarm];
}

export class Plant extends EventEmitter<PlantEvents> {
  readonly assets = new Map<string, AssetView>();
  readonly site = newAssetView(SITE);
  /** Rises with every change. A reader keeps the version that it has seen, and asks at its own pace. */
  version = 0;
  #names = 0;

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

  hasRoomFor(record: StreamRecord): boolean {
    const view = this.viewOf(record.asset);
    const sensor = 'sensor' in record && record.kind !== 'alarm' ? record.sensor : null;
    return this.#names < MAX_NAMES || (view !== undefined && (sensor === null || view.sensors.has(sensor)));
  }

  /** `atMs` is when the record came, by the wall clock. */
  add(topic: string, record: StreamRecord, atMs = Date.now()): void {
    if (isCopy(topic, record) || !this.hasRoomFor(record)) return;
    switch (record.kind) {
      case 'event':
      case 'progress':
      case 'gap':
      case 'end':
        this.#hear(record, atMs);
        break;
      case 'state':
      case 'transition':
      case 'diagnosis':
      case 'stage':
      case 'condition':
        learn(this.change(record), record);
        break;
      case 'damage':
        this.#changeAsset(record.asset).damageIndex = record.index;
        break;
      case 'alarm':
        this.#changeAsset(record.asset).alarms.set(record.rule, record);
        this.emit('alarm', record);
        break;
      case 'command':
        this.#obey(record);
    }
    this.emit('record', record);
  }

  /** Passes on a record whose effect the plant already shows. */
  recall(topic: string, record: StreamRecord): void {
    if (!isCopy(topic, record)) this.emit('record', record);
  }

  restore(views: readonly AssetView[]): void {
    for (const view of views) {
      const restored = Object.assign(this.#changeAsset(view.asset), view, { version: this.version });
      // What an earlier release did not save starts as in a new view.
      for (const [name, saved] of restored.sensors) {
        const rate = saved.rate && restoredRate(saved.rate);
        restored.sensors.set(name, {
          ...newSensorView(view.asset, name),
          ...saved,
          rate,
          version: this.version,
        });
      }
      this.#names += restored.sensors.size;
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
        if (resetsStage(command, view.sensor)) this.change(view).stages = [];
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
    damageIndex: null,
  };
}

/** Markers and commands pass through many topics, and count in one: a reset among the stages that it ends. */
function isCopy(topic: string, record: StreamRecord): boolean {
  if (record.kind === 'command') return topic !== (record.action === 'reset' ? 'stages' : 'conditions');
  return isMarker(record) && topic !== 'events';
}

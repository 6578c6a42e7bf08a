/** The one picture of the plant that every protocol shows. It is fed record by record, from any runner. */
import { EventEmitter } from 'node:events';
import { isMarker, type StreamRecord } from '../records/stream.ts';
import type { Quality } from './quality.ts';
import { hear, learn, newSensorView, type SensorView } from './sensor-view.ts';

export interface AssetView {
  readonly asset: string;
  /** The plant's version when this or one of its sensors last changed. */
  version: number;
  readonly sensors: Map<string, SensorView>;
}

interface PlantEvents {
  /** Every record that was added, for whoever keeps a history. Of the markers, only those of `events`. */
  record: [record: StreamRecord];
}

export class Plant extends EventEmitter<PlantEvents> {
  readonly assets = new Map<string, AssetView>();
  /** Rises with every change. A reader keeps the version that it has seen, and asks at its own pace. */
  version = 0;

  get sensors(): SensorView[] {
    return [...this.assets.values()].flatMap(({ sensors }) => [...sensors.values()]);
  }

  changedSince(version: number): AssetView[] {
    return [...this.assets.values()].filter((asset) => asset.version > version);
  }

  /** `atMs` is when the record came, by the wall clock. */
  add(topic: string, record: StreamRecord, atMs = Date.now()): void {
    if (isMarker(record) && topic !== 'events') return;
    if (isMarker(record) || record.kind === 'event') hear(this.change(record), record, atMs);
    else if (record.kind === 'state' || record.kind === 'transition' || record.kind === 'diagnosis') {
      learn(this.change(record), record);
    }
    this.emit('record', record);
  }

  setQuality(view: SensorView, quality: Quality): void {
    if (view.quality !== quality) this.change(view).quality = quality;
  }

  /** A sensor's view, made if it is new and marked as changed. */
  change({ asset, sensor }: { asset: string; sensor: string }): SensorView {
    const { sensors, version } = this.#changeAsset(asset);
    const view = sensors.get(sensor) ?? newSensorView(asset, sensor);
    view.version = version;
    sensors.set(sensor, view);
    return view;
  }

  #changeAsset(asset: string): AssetView {
    const view = this.assets.get(asset) ?? { asset, version: 0, sensors: new Map() };
    view.version = ++this.version;
    this.assets.set(asset, view);
    return view;
  }
}

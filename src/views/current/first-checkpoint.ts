/** Brings the assets of a checkpoint of version 1 into today's form. */
import type { DataRecord } from '../../records/stream.ts';
import { restoredRate } from './event-rate.ts';
import { remember } from './latest.ts';
import type { AssetView } from './plant.ts';
import { newSensorView, type SensorView } from './sensor-view.ts';

type Held = Record<'state' | 'chain', DataRecord | null> & Record<'diagnoses' | 'rules', DataRecord[]>;

export function upgradeAsset(saved: AssetView): AssetView {
  const sensors = saved.sensors.entries().map(([name, view]): [string, SensorView] => {
    const { state, chain, diagnoses, rules, rate, ...others } = view as SensorView & Held;
    const upgraded = { ...newSensorView(saved.asset, name), ...others, rate: rate && restoredRate(rate) };
    for (const record of [state, chain, ...diagnoses, ...rules]) if (record) remember(upgraded, record);
    return [name, upgraded];
  });
  return { ...saved, sensors: new Map(sensors), latest: {} };
}

/** A sensor's records along one axis of time. Dated runs keep their times. Undated ones each start at 0, so they are laid end to end. */
import { isDate } from '../../records/event-time.ts';
import type { Selection } from '../../records/selection.ts';
import type { History } from './history.ts';
import { type SensorName, selectionOfSensor } from './queries.ts';
import type { RunExtent } from './runs.ts';

/** On the axis, without its end. */
export type RangeUs = readonly [fromUs: number, toUs: number];

type Run = RunExtent & { sensorId: number };

export class SensorAxis implements SensorName {
  readonly asset: string;
  readonly sensor: string;
  readonly sensorId: number;
  /** All that the sensor has in the selection. */
  readonly whole: RangeUs;
  /** Where its last record to come lies. */
  readonly latestUs: number;
  /** By run, for those that are moved. */
  readonly shiftsUs = new Map<string, number>();

  /** One for each sensor, in order of name. The selection's times are those of the records themselves. */
  static async all(history: History, { assets, sensors, ...times }: Selection): Promise<SensorAxis[]> {
    const runs = await history.rows<Run>(
      `FROM runs WHERE ${history.where({ assets, sensors })} ORDER BY asset, sensor, began`,
    );
    return [...Map.groupBy(runs, ({ sensorId }) => sensorId).values()].map(
      (own) => new SensorAxis(own[0], own, times),
    );
  }

  static async of(history: History, name: SensorName): Promise<SensorAxis> {
    const [axis] = await SensorAxis.all(history, selectionOfSensor(name));
    return axis ?? new SensorAxis({ ...name, sensorId: 0 }, [], {});
  }

  private constructor(
    { asset, sensor, sensorId }: SensorName & { sensorId: number },
    runs: readonly Run[],
    { fromUs = -Infinity, toUs = Infinity }: Selection,
  ) {
    let [lowUs, highUs, endUs] = [Infinity, -Infinity, 0];
    let latest = { heard: 0, atUs: 0 };
    for (const { runId, firstUs, lastUs, latestUs, heard } of runs) {
      if (firstUs === null || lastUs === null || latestUs === null) continue;
      const shiftUs = isDate(lastUs) ? 0 : endUs;
      if (shiftUs !== 0) this.shiftsUs.set(runId, shiftUs);
      endUs = shiftUs + lastUs;
      if (heard > latest.heard) latest = { heard, atUs: shiftUs + latestUs };
      if (lastUs < fromUs || firstUs >= toUs) continue;
      lowUs = Math.min(lowUs, shiftUs + Math.max(firstUs, fromUs));
      highUs = Math.max(highUs, shiftUs + Math.min(lastUs + 1, toUs));
    }
    this.asset = asset;
    this.sensor = sensor;
    this.sensorId = sensorId;
    this.whole = lowUs < highUs ? [lowUs, highUs] : [0, 0];
    this.latestUs = latest.atUs;
  }

  place({ runId, timeUs }: { runId: string; timeUs: number }): number {
    return timeUs + (this.shiftsUs.get(runId) ?? 0);
  }
}

/** Joins the plant's present to a bounded history of it, in the views that the page draws. */
import type { Alarm } from '../../records/generated.ts';
import { setupOf } from '../../storage/setup.ts';
import type { AssetView, Plant } from '../../views/current/plant.ts';
import { QUALITIES } from '../../views/current/quality.ts';
import { dataAgeS, type SensorView, severeShare } from '../../views/current/sensor-view.ts';
import { Figures, unarmedOf } from '../../web/history/figures.ts';
import { type Budget, History } from '../../web/history/history.ts';
import type { AssetStatus, Overview, Pipeline, SensorPage, SensorStatus } from '../../web/live-views.ts';
import { ModelShelf } from '../../web/model-shelf.ts';
import type { EventDetail, SensorName, Span } from '../../web/views.ts';
import { type DataflowStatus, LoadMeter } from './dataflow-status.ts';

/** In the order of 150 MB when it is full. */
const BUDGET: Budget = { hits: 100_000, traces: 16_000, latestShare: 0.3 };

const URGENCY: Record<Alarm['priority'], number> = { high: 3, medium: 2, low: 1 };
const byName = new Intl.Collator('en', { numeric: true }).compare;

export class Dashboard {
  readonly models: ModelShelf;
  readonly #plant: Plant;
  readonly #dataflow: DataflowStatus;
  readonly #figures: Figures;
  readonly #meter: LoadMeter;

  /** It remembers the records that the plant gets from now on. */
  constructor(plant: Plant, dataflow: DataflowStatus) {
    const history = new History(BUDGET);
    plant.on('record', (record) => history.add(record));
    this.models = new ModelShelf(dataflow.modelFolder);
    this.#plant = plant;
    this.#dataflow = dataflow;
    this.#figures = new Figures(history, this.models, setupOf(dataflow.topology));
    this.#meter = new LoadMeter(dataflow.topology);
  }

  overview(reader: Pick<Overview, 'user' | 'mayOperate'>, nowMs = Date.now()): Overview {
    const alarms = this.#plant.alarms.filter(({ state }) => state !== 'normal');
    const views = [...this.#plant.assets.values()];
    const ranked = worstFirst(views, ({ asset }) => asset, assetRank);
    return {
      ...reader,
      title: this.#dataflow.title,
      nowMs,
      // Acknowledging leaves a row in its place, so that a second click cannot land on another alarm.
      alarms: alarms.sort((a, b) => urgencyOf(b) - urgencyOf(a) || b.raisedUs - a.raisedUs),
      assets: ranked.map((view) => this.#assetStatus(view, nowMs)),
    };
  }

  /** Undefined for a sensor that the plant does not have, as in `event`. */
  sensor(name: SensorName, span: Span): SensorPage | undefined {
    if (!this.#has(name)) return undefined;
    return { figures: this.#figures.sensor(name, span), map: this.#figures.map(name.asset) };
  }

  event(name: SensorName, eventId: string): Promise<EventDetail | null> | undefined {
    return this.#has(name) ? this.#figures.event(name, eventId) : undefined;
  }

  pipeline(nowMs = Date.now()): Pipeline {
    const models = new Map<string, Pipeline['models'][number]>();
    for (const asset of [null, ...this.#plant.assets.keys()]) {
      for (const [task, id] of this.#dataflow.liveModels(asset)) {
        models.set(id, { id, task, assets: (models.get(id)?.assets ?? 0) + Number(asset !== null) });
      }
    }
    return { operators: this.#meter.loads(this.#dataflow.positions(), nowMs), models: [...models.values()] };
  }

  #has({ asset, sensor }: SensorName): boolean {
    return this.#plant.assets.get(asset)?.sensors.has(sensor) ?? false;
  }

  #assetStatus({ asset, damageIndex, inhibit, sensors }: AssetView, nowMs: number): AssetStatus {
    const ranked = worstFirst([...sensors.values()], ({ sensor }) => sensor, sensorRank);
    return {
      asset,
      damageIndex,
      inhibit: inhibit ? { by: inhibit.by, untilUs: inhibit.untilUs } : null,
      sensors: ranked.map((view) => this.#sensorStatus(view, nowMs)),
    };
  }

  #sensorStatus(view: SensorView, nowMs: number): SensorStatus {
    const { trust, meaning } = QUALITIES[view.quality];
    return {
      ...this.#figures.summary(view, 'latest'),
      quality: { name: view.quality, trust, meaning },
      dataAgeS: dataAgeS(view, nowMs),
      state: view.state,
      stages: view.stages,
      severeShare: severeShare(view),
      eventsPerMinute: view.eventsPerMinute,
      unarmed: unarmedOf(view.rules),
    };
  }
}

/** Active alarms by priority, then those that have returned, then the shelved. */
function urgencyOf({ state, active, priority }: Alarm): number {
  if (state === 'normal' || state === 'shelved') return 0;
  return URGENCY[priority] * (active ? 10 : 1);
}

/** The severe share counts in fifths, so that rows do not trade places with every event. */
function sensorRank(view: SensorView): number[] {
  const isTripped = view.rules.some(({ active }) => active);
  return [
    Number(isTripped),
    Number(QUALITIES[view.quality].trust === 'bad'),
    Math.floor(5 * (severeShare(view) ?? 0)),
  ];
}

/** What needs a person now comes first: an alarm, then bad data. The damage index orders the rest. */
function assetRank({ alarms, sensors, damageIndex }: AssetView): number[] {
  const ranks = [...sensors.values()].map(sensorRank);
  const highest = (values: number[]): number => Math.max(0, ...values);
  return [
    highest([...alarms.values()].map(urgencyOf)),
    highest(ranks.map(([, isBad]) => isBad)),
    damageIndex ?? 0,
    highest(ranks.map(([, , severeFifths]) => severeFifths)),
  ];
}

/** Ranks are compared number by number, and equals by name. */
function worstFirst<T>(items: readonly T[], nameOf: (item: T) => string, rankOf: (item: T) => number[]): T[] {
  return items
    .map((item) => ({ item, rank: rankOf(item) }))
    .sort(
      (a, b) => b.rank.map((n, i) => n - a.rank[i]).find(Boolean) ?? byName(nameOf(a.item), nameOf(b.item)),
    )
    .map(({ item }) => item);
}

/** The views that the page draws: the plant's present, and queries of its history. */
import type { Alarm } from '../../records/generated.ts';
import type { Selection } from '../../records/selection.ts';
import { setupOf } from '../../storage/setup.ts';
import { allLatest, latestOf } from '../../views/current/latest.ts';
import type { AssetView, Plant } from '../../views/current/plant.ts';
import { POINTS } from '../../views/current/points.ts';
import { QUALITIES } from '../../views/current/quality.ts';
import { chainOf, dataAgeS, type SensorView, severeShare } from '../../views/current/sensor-view.ts';
import { subjectNamed } from '../../views/current/subjects.ts';
import type { History, HistorySource } from '../../views/history/history.ts';
import { locationsIn } from '../../views/history/panels.ts';
import { recentActivity } from '../../views/history/recent-activity.ts';
import { type RangeUs, SensorAxis } from '../../views/history/sensor-axis.ts';
import { Figures, unarmedOf } from '../../web/figures.ts';
import { BARS } from '../../web/in-range.ts';
import type * as live from '../../web/live-views.ts';
import { ModelShelf } from '../../web/model-shelf.ts';
import { reportOf } from '../../web/run-report.ts';
import type { EventDetail, Report, SensorName } from '../../web/views.ts';
import { type DataflowStatus, LoadMeter } from './dataflow-status.ts';

/** About so many events, and as many sources, are drawn one by one. */
const HITS = 2000;
const TREND = { seconds: 300, widthS: 4 };

const URGENCY: Record<Alarm['priority'], number> = { high: 3, medium: 2, low: 1 };
const byName = new Intl.Collator('en', { numeric: true }).compare;

export class Dashboard {
  readonly models: ModelShelf;
  readonly #plant: Plant;
  readonly #dataflow: DataflowStatus;
  readonly #figures: Figures;
  readonly #meter: LoadMeter;
  readonly #history: HistorySource;
  #trends?: Promise<live.SensorTrend[]>;

  constructor(plant: Plant, history: HistorySource, dataflow: DataflowStatus) {
    this.#history = history;
    this.models = new ModelShelf(dataflow.modelFolder);
    this.#plant = plant;
    this.#dataflow = dataflow;
    this.#figures = new Figures(this.models, setupOf(dataflow.topology));
    this.#meter = new LoadMeter(dataflow.topology);
  }

  /** It asks nothing of the history, so that no alarm waits for a query. */
  overview(reader: Pick<live.Overview, 'user' | 'mayOperate'>, nowMs = Date.now()): live.Overview {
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

  /** All screens share one answer, which stays for long enough that this takes a tenth of the time at most. */
  trends(): Promise<live.SensorTrend[]> {
    const startMs = performance.now();
    const expire = (): void => {
      this.#trends = undefined;
    };
    this.#trends ??= this.#history
      .ready()
      .then(({ history }) => recentActivity(history, TREND.seconds, TREND.widthS))
      .finally(() => setTimeout(expire, 9 * (performance.now() - startMs)).unref());
    return this.#trends;
  }

  /** Undefined for a sensor that the plant does not have. */
  async sensor(name: SensorName, query: live.RangeQuery): Promise<live.SensorPage | undefined> {
    if (!subjectNamed(this.#plant, [name.asset, name.sensor])) return undefined;
    const { history, isWhole } = await this.#history.ready();
    const axis = await SensorAxis.of(history, name);
    const panel = { axis, range: rangeOn(axis, query) };
    const [data] = await this.#figures.sensors(history, [panel], { binsFor: () => BARS, hits: HITS });
    return {
      isWhole,
      data,
      map: await this.#figures.map(history, name.asset, locationsIn(history, panel), HITS),
    };
  }

  async event(name: SensorName, eventId: string): Promise<EventDetail | null> {
    return this.#figures.event((await this.#history.ready()).history, name, eventId);
  }

  report(history: History, selection: Selection): Promise<Report> {
    const { title, topology } = this.#dataflow;
    const context = {
      title,
      topology: topology.name,
      notices: {},
      setup: setupOf(topology),
      models: this.models,
    };
    return reportOf(history, selection, context);
  }

  pipeline(nowMs = Date.now()): live.Pipeline {
    const models = new Map<string, live.Pipeline['models'][number]>();
    for (const asset of [null, ...this.#plant.assets.keys()]) {
      for (const [task, id] of this.#dataflow.liveModels(asset)) {
        models.set(id, { id, task, assets: (models.get(id)?.assets ?? 0) + Number(asset !== null) });
      }
    }
    return { operators: this.#meter.loads(this.#dataflow.positions(), nowMs), models: [...models.values()] };
  }

  /** An asset shows the points that its sensors do not. */
  #pointsOf(names: readonly string[], nowMs: number): live.ShownPoint[] {
    const subject = subjectNamed(this.#plant, names);
    return POINTS.flatMap(({ title, doc, isShare = false, levels, read }) => {
      const lowest = levels.includes('sensor') ? 'sensor' : 'asset';
      if (!title || subject?.level !== lowest) return [];
      const value = read(subject, nowMs);
      return { title, doc, isShare, value: typeof value === 'number' ? value : null };
    });
  }

  #assetStatus({ asset, inhibit, sensors }: AssetView, nowMs: number): live.AssetStatus {
    const ranked = worstFirst([...sensors.values()], ({ sensor }) => sensor, sensorRank);
    return {
      asset,
      points: this.#pointsOf([asset], nowMs),
      inhibit: inhibit ? { by: inhibit.by, untilUs: inhibit.untilUs } : null,
      sensors: ranked.map((view) => this.#sensorStatus(view, nowMs)),
    };
  }

  #sensorStatus(view: SensorView, nowMs: number): live.SensorStatus {
    const { asset, sensor } = view;
    const { trust, meaning } = QUALITIES[view.quality];
    return {
      asset,
      sensor,
      quality: { name: view.quality, trust, meaning },
      dataAgeS: dataAgeS(view, nowMs),
      state: latestOf(view, 'state') ?? null,
      stages: allLatest(view, 'stage'),
      points: this.#pointsOf([asset, sensor], nowMs),
      unarmed: unarmedOf(allLatest(view, 'condition')),
    };
  }
}

function rangeOn({ whole, latestUs }: SensorAxis, { from, to, last }: live.RangeQuery): RangeUs {
  if (last !== undefined) return [Math.max(whole[0], latestUs + 1 - last * 1e6), latestUs + 1];
  const fromUs = from === undefined ? whole[0] : Math.round(from * 1e6);
  return [fromUs, Math.max(fromUs, to === undefined ? whole[1] : Math.round(to * 1e6))];
}

/** Active alarms by priority, then those that have returned, then the shelved. */
function urgencyOf({ state, active, priority }: Alarm): number {
  if (state === 'normal' || state === 'shelved') return 0;
  return URGENCY[priority] * (active ? 10 : 1);
}

/** The severe share counts in fifths, so that rows do not trade places with every event. */
function sensorRank(view: SensorView): number[] {
  const isTripped = allLatest(view, 'condition').some(({ active }) => active);
  return [
    Number(isTripped),
    Number(QUALITIES[view.quality].trust === 'bad'),
    Math.floor(5 * (severeShare(chainOf(view)) ?? 0)),
  ];
}

/** What needs a person now comes first: an alarm, then bad data. The damage index orders the rest. */
function assetRank(view: AssetView): number[] {
  const { alarms, sensors } = view;
  const ranks = [...sensors.values()].map(sensorRank);
  const highest = (values: number[]): number => Math.max(0, ...values);
  return [
    highest([...alarms.values()].map(urgencyOf)),
    highest(ranks.map(([, isBad]) => isBad)),
    latestOf(view, 'damage')?.index ?? 0,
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

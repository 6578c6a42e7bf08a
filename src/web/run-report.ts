/** What the report of a selection shows, from the history of a run or of a live site. */
import type { Selection } from '../records/selection.ts';
import { sensorKey } from '../records/stream.ts';
import { type Reporter, silent } from '../reporter.ts';
import type { Setup } from '../storage/setup.ts';
import type { History } from '../views/history/history.ts';
import { waveformPlaces } from '../views/history/panel-queries.ts';
import { type Panel, Panels } from '../views/history/panels.ts';
import { alarmsRaisedIn, lastRecords, occurrencesIn } from '../views/history/queries.ts';
import { SensorAxis } from '../views/history/sensor-axis.ts';
import { Figures, unarmedOf } from './figures.ts';
import { BARS } from './in-range.ts';
import type { ModelShelf } from './model-shelf.ts';
import type { Report, RunReport, SensorData, SourceMap, Traces } from './views.ts';

/** All sensors share these, which keeps a report under about 15 MB, so that mail still carries it. */
const HITS = 40_000;
const WAVEFORMS = 2000;
const MAX_HITS_PER_SENSOR = 8000;
const MAX_ALARMS = 500;
const SENSORS_PER_QUERY = 100;
/** Only bins with an event take room, so a sensor with few events has them this fine. */
const FINEST_BINS = 1_000_000;

/** What a history does not know of the dataflow that fed it. */
export interface ReportContext extends Pick<RunReport, 'topology' | 'notices'> {
  readonly title: string;
  readonly setup: Setup;
  readonly models: ModelShelf;
  /** Shown beside the models that the selection's results name. */
  readonly modelIds?: readonly string[];
  readonly reporter?: Reporter;
}

export async function reportOf(
  history: History,
  selection: Selection,
  context: ReportContext,
): Promise<Report> {
  const { title, topology, notices, models, modelIds = [], reporter = silent } = context;
  const figures = new Figures(models, context.setup);
  const axes = await SensorAxis.all(history, selection);
  const counts = await history.rows<{ asset: string; sensor: string; events: number }>(
    `SELECT asset, sensor, count(*) AS events FROM events WHERE ${history.where(selection)} GROUP BY ALL`,
  );
  const eventsOf = new Map(counts.map((count) => [sensorKey(count), count.events]));
  const hits = Math.min(MAX_HITS_PER_SENSOR, fairShare(HITS, [...eventsOf.values()]));
  const waveforms = fairShare(WAVEFORMS, [...eventsOf.values()]);
  const alarms = await occurrencesIn(history, selection, MAX_ALARMS);
  const alarmed = alarms.flatMap(({ reason }) => reason.eventIds);

  const maps: SourceMap[] = [];
  const located = `locations WHERE ${history.where(selection)}`;
  for (const { asset } of await history.rows<{ asset: string }>(
    `SELECT DISTINCT asset FROM ${located} ORDER BY asset`,
  )) {
    const map = await figures.map(
      history,
      asset,
      `(FROM ${located} AND ${history.where({ assets: [asset] })})`,
      hits,
    );
    if (map) maps.push(map);
  }
  const named = [...alarmed, ...maps.flatMap(({ sources }) => sources.map(({ eventId }) => eventId))];
  const binsFor = ({ axis }: Panel): number =>
    (eventsOf.get(sensorKey(axis)) ?? 0) <= hits ? FINEST_BINS : Math.max(hits / 4, BARS);

  const sensors: SensorData[] = [];
  const traces: Record<string, Traces> = {};
  const bar = reporter.progress('Drawing', axes.length);
  try {
    for (let first = 0; first < axes.length; first += SENSORS_PER_QUERY) {
      const panels = axes
        .slice(first, first + SENSORS_PER_QUERY)
        .map((axis) => ({ axis, range: axis.whole }));
      const data = await figures.sensors(
        history,
        panels,
        { binsFor, hits, named, withFeatures: true },
        selection,
      );
      const places = await waveformPlaces(new Panels(history, panels, selection), alarmed, waveforms);
      for (const [at, own] of data.entries()) {
        for (const place of places[at]) {
          const event = await history.waveforms.read(place);
          if (event) traces[event.eventId] = await figures.traces(event, own.modelId);
        }
        bar.update(sensors.push(own));
      }
    }
  } finally {
    bar.stop();
  }

  const damage = await lastRecords(history, 'damage', { ...selection, sensors: undefined }, ['asset']);
  const run: RunReport = {
    ...{ topology, notices, sensors, maps, traces, alarms },
    damage: damage.map(({ asset, index }) => ({ asset, index })),
    alarmsRaised: await alarmsRaisedIn(history, selection),
    unarmed: unarmedOf(await lastRecords(history, 'condition', selection, ['asset', 'sensor', 'rule'])),
  };
  const used = await history.rows<{ modelId: string }>(
    ['states', 'diagnoses']
      .map((table) => `SELECT modelId FROM ${table} WHERE ${history.where(selection)}`)
      .join(' UNION '),
  );
  const views = [...new Set([...modelIds, ...used.map(({ modelId }) => modelId)])]
    .sort()
    .flatMap((id) => models.view(id) ?? []);
  return {
    title,
    run,
    models: views.sort((a, b) => Number(b.kind === 'states') - Number(a.kind === 'states')),
  };
}

/** The most that each may take of a total, when those who want less leave the rest to the others. */
function fairShare(total: number, wants: readonly number[]): number {
  let left = total;
  for (const [served, want] of wants.toSorted((a, b) => a - b).entries()) {
    const share = Math.ceil(left / (wants.length - served));
    if (want > share) return share;
    left -= want;
  }
  return total;
}

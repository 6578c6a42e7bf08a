import { type Arrival, locateOnLine, locateOnPlane } from '../models/source-position.ts';
import type { AeEvent, Location } from '../records/generated.ts';
import { isMarker, type Marker, originOf, type Stream } from '../records/stream.ts';
import { type AssetClock, advance, isSpent, newClock } from './asset-clock.ts';
import { type Layout, type LocateSettings, layoutOf, locateSettings } from './location/layout.ts';
import { type Context, defineOperator } from './operator.ts';

/** What is kept of an event while it waits for the other sensors. */
interface Hit
  extends Pick<
    AeEvent,
    'kind' | 'asset' | 'sensor' | 'runId' | 'timeUs' | 'eventId' | 'amplitudeDb' | 'energyEu' | 'load'
  > {
  /** The arrival after `timeUs`. Their sum would be too coarse as a double. */
  offsetUs: number;
}

interface Asset {
  readonly clock: AssetClock<Stream<Hit>>;
  /** The open group: at most one hit for each sensor. */
  group: Hit[];
  /** Markers that must not pass the open group. */
  held: Marker[];
}

type LocateContext = Context<LocateSettings, never, Asset>;
type Output = Stream<Location>[];

export const locate = defineOperator({
  description:
    "Groups the hits of one wave across an asset's sensors, and finds its source from their arrivals.",
  reads: 'event',
  writes: 'location',
  settings: locateSettings,
  stateVersion: 1,
  process(records, context: LocateContext): Output {
    const output: Output = [];
    const layouts = new Map<string, Layout | null>();
    for (const record of records) {
      if (!layouts.has(record.asset)) layouts.set(record.asset, layoutOf(record.asset, context.settings));
      const layout = layouts.get(record.asset);
      if (!layout || (record.kind === 'event' && record.interference)) continue;
      if (layout.positions.has(record.sensor)) take(record, layout, context, output);
      else if (record.kind === 'event') context.notice('hit_without_position');
    }
    return output;
  },
});

function take(record: Stream<AeEvent>, layout: Layout, context: LocateContext, output: Output): void {
  const { settings, byAsset } = context;
  const asset = byAsset.get(record) ?? { clock: newClock(), group: [], held: [] };
  const item = record.kind === 'event' ? hitOf(record, settings) : record;
  const { released, late } = advance(asset.clock, item, settings.skewSeconds * 1e6, 'patient');
  const closeBy = (timeUs: number): void => {
    if (asset.group.length === 0 || timeUs - asset.group[0].timeUs <= layout.windowUs) return;
    output.push(locationOf(asset.group.splice(0), layout), ...asset.held.splice(0));
  };

  for (const next of released) {
    if (late && next === item && next.kind === 'event') {
      context.notice('late_hit');
      continue;
    }
    closeBy(next.runId === asset.group[0]?.runId ? next.timeUs : Number.POSITIVE_INFINITY);
    if (isMarker(next)) (asset.group.length > 0 ? asset.held : output).push(next);
    else if (asset.group.some(({ sensor }) => sensor === next.sensor)) context.notice('repeated_hit');
    else asset.group.push(next);
  }
  closeBy(isSpent(asset.clock) ? Number.POSITIVE_INFINITY : asset.clock.nowUs);
  if (isSpent(asset.clock)) byAsset.delete(record);
  else byAsset.set(record, asset);
}

function hitOf(event: AeEvent, { arrival }: LocateSettings): Hit {
  const { kind, eventId, amplitudeDb, energyEu, load } = event;
  const offsetUs = arrival === 'onset' ? event.onsetOffsetUs : event.crossingOffsetUs;
  return { kind, ...originOf(event), eventId, amplitudeDb, energyEu, load, offsetUs };
}

function locationOf(group: readonly Hit[], { positions, isLine, metresPerUs }: Layout): Location {
  const after = (a: Hit, b: Hit): number => a.timeUs - b.timeUs + (a.offsetUs - b.offsetUs);
  const hits = group.toSorted(after);
  const [first] = hits;
  const delaysUs = hits.map((hit) => after(hit, first));
  // A sensor may have lost its position in a new topology while its hit was waiting.
  const arrivals = hits.flatMap(({ sensor }, i): Arrival[] => {
    const at = positions.get(sensor);
    return at && metresPerUs ? [{ at, path: delaysUs[i] * metresPerUs }] : [];
  });
  const fix = arrivals.length < 2 ? null : (isLine ? locateOnLine : locateOnPlane)(arrivals);
  return {
    kind: 'location',
    ...originOf(first),
    eventId: first.eventId,
    method: fix === null ? 'zone' : isLine ? 'linear' : 'planar',
    xMetres: fix?.at[0] ?? null,
    yMetres: fix?.at[1] ?? null,
    residualMetres: fix?.residual ?? null,
    sensors: hits.map(({ sensor }) => sensor),
    eventIds: hits.map(({ eventId }) => eventId),
    delaysUs,
    amplitudeDb: Math.max(...hits.map(({ amplitudeDb }) => amplitudeDb)),
    energyEu: hits.reduce((sum, { energyEu }) => sum + energyEu, 0),
    load: first.load,
  };
}

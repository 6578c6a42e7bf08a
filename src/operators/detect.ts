import type { AeEvent, Spectra } from '../records/generated.ts';
import type { Stream } from '../records/stream.ts';
import { isSpent } from './asset-clock.ts';
import { type Cutter, cutPiece, holdProgress, newCutter } from './detection/cutter.ts';
import { type DetectSettings, detectSettings } from './detection/detectors.ts';
import { newScreening, releaseAll, type Screening, screen } from './detection/interference.ts';
import {
  eventOfRecord,
  isPart,
  isWhole,
  type PartialRecord,
  withPart,
} from './detection/triggered-records.ts';
import { type Context, defineOperator } from './operator.ts';

interface Sensor {
  cutter: Cutter | null;
  partial: PartialRecord | null;
}

interface Asset {
  /** Absent until the asset's first record. */
  watch?: Screening;
}

type DetectContext = Context<DetectSettings, Sensor, Asset>;
type Output = Stream<AeEvent>[];

export const detect = defineOperator({
  description:
    'Makes one event of each burst in a continuous signal, and of each triggered record, and marks interference.',
  reads: 'spectra',
  writes: 'event',
  settings: detectSettings,
  stateVersion: 1,
  process(records, context: DetectContext): Output {
    const output: Output = [];
    for (const record of records) {
      const sensor = context.bySensor.get(record) ?? { cutter: null, partial: null };
      if (isPart(record)) takePart(sensor, record, context, output);
      else takeOther(sensor, record, context, output);
      if (sensor.cutter || sensor.partial) context.bySensor.set(record, sensor);
      else context.bySensor.delete(record);
    }
    return countInterference(
      output.flatMap((record) => tagged(record, context)),
      context,
    );
  },

  obey(command, context: DetectContext) {
    const asset = assetOf(command, context);
    // An inhibit must not overtake the events from before it, as it covers those that follow it.
    return [...countInterference(asset.watch ? releaseAll(asset.watch) : [], context), command];
  },
});

function assetOf(record: { asset: string }, { byAsset }: DetectContext): Asset {
  const asset = byAsset.get(record) ?? {};
  byAsset.set(record, asset);
  return asset;
}

/** Tags an event as inhibited or as interference. The second may take later records, so these come out later too. */
function tagged(record: Stream<AeEvent>, context: DetectContext): Output {
  const asset = assetOf(record, context);
  if (record.kind === 'event') record.inhibited = context.isInhibited(record);
  asset.watch ??= newScreening();
  const due = screen(asset.watch, record);
  if (isSpent(asset.watch.clock)) context.byAsset.delete(record);
  return due;
}

function countInterference(output: Output, context: DetectContext): Output {
  for (const record of output)
    if (record.kind === 'event' && record.interference) context.notice('interference_event');
  return output;
}

function takePart(sensor: Sensor, part: PartialRecord, context: DetectContext, output: Output): void {
  let record = sensor.partial && withPart(sensor.partial, part);
  if (record === null) {
    giveUpPartial(sensor, context, output);
    if (part.trigger.partOffset > 0) {
      context.notice('orphan_part');
      return;
    }
    record = part;
  }
  sensor.partial = null;
  if (isWhole(record)) output.push(eventOfRecord(record, context.settings.event));
  else
    sensor.partial = { ...record, signal: { ...record.signal, samples: Buffer.from(record.signal.samples) } };
}

function takeOther(sensor: Sensor, record: Stream<Spectra>, context: DetectContext, output: Output): void {
  const cutter = sensor.cutter?.runId === record.runId ? sensor.cutter : null;
  if (record.kind === 'spectra') {
    giveUpPartial(sensor, context, output);
    sensor.cutter = cutter ?? newCutter(record.runId);
    if (record.windows) cutPiece(sensor.cutter, record, record.windows, context.settings, output);
    return;
  }
  if (
    sensor.partial?.runId === record.runId &&
    (record.kind !== 'progress' || record.timeUs > sensor.partial.timeUs)
  ) {
    giveUpPartial(sensor, context, output);
  }
  if (cutter && record.kind === 'progress') {
    holdProgress(cutter, record, output);
    return;
  }
  if (cutter && record.kind === 'gap') cutter.afterLoss ||= ['missing', 'overflow'].includes(record.reason);
  if (cutter && record.kind === 'end') sensor.cutter = null;
  output.push(record);
}

/** The rest of a record will not come, but its start holds the hit that triggered it. */
function giveUpPartial(sensor: Sensor, context: DetectContext, output: Output): void {
  if (sensor.partial === null) return;
  context.notice('truncated_record');
  output.push(eventOfRecord(sensor.partial, context.settings.event));
  sensor.partial = null;
}

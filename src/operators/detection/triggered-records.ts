/** A triggered record is one event, however many parts it travels in. */
import type { AeEvent, Spectra, Trigger } from '../../records/generated.ts';
import { sampleCount } from '../../records/samples.ts';
import type { Stream } from '../../records/stream.ts';
import { describeEvent, type EventSettings } from '../describe-event.ts';

/** The parts so far of a record, as its first part with all their samples. */
export type PartialRecord = Spectra & { trigger: Trigger };

export function isPart(record: Stream<Spectra>): record is PartialRecord {
  return record.kind === 'spectra' && record.trigger !== null;
}

export function isWhole({ signal, trigger }: PartialRecord): boolean {
  return sampleCount(signal) === trigger.totalSamples;
}

/** The record with its next part, or null if `part` is not that. */
export function withPart(record: PartialRecord, part: PartialRecord): PartialRecord | null {
  const count = sampleCount(record.signal);
  const followsOn =
    part.runId === record.runId &&
    part.signal.format === record.signal.format &&
    part.trigger.partOffset === count &&
    part.firstSampleIndex === record.firstSampleIndex + count;
  if (!followsOn) return null;
  const samples = Buffer.concat([record.signal.samples, part.signal.samples]);
  return { ...record, signal: { ...record.signal, samples } };
}

export function eventOfRecord(record: PartialRecord, settings: EventSettings): AeEvent {
  const {
    asset,
    sensor,
    runId,
    timeUs,
    firstSampleIndex: sampleIndex,
    signal,
    trigger,
    load,
    label,
  } = record;
  const { pretriggerSamples } = trigger;
  return describeEvent(
    {
      asset,
      sensor,
      runId,
      timeUs,
      sampleIndex,
      signal,
      pretriggerSamples,
      trigger,
      load,
      label,
      recordingStartUs: record.recordingStartUs,
      loadUnitNewtons: record.loadUnitNewtons,
      ownsPretrigger: true,
    },
    settings,
  );
}

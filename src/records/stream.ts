import type { AnyRecord, Command, Gap, Progress, RunEnd } from './generated.ts';

/** What a stream carries besides data. Every operator passes these on, in order. */
export type Marker = Progress | Gap | RunEnd;

export type Kind = AnyRecord['kind'];
export type RecordOf<K extends Kind> = Extract<AnyRecord, { kind: K }>;

/** A record that flows between operators: it has an asset, a time and, unless it outlives runs, a run. */
export type StreamRecord = Extract<AnyRecord, { asset: string; timeUs: number }> & { runId?: string };
export type DataRecord = Exclude<StreamRecord, Marker | Command>;
export type DataKind = DataRecord['kind'];

/** The records of a topic whose data is `Data`. */
export type Stream<Data> = Data | Marker;

export const PROGRESS_INTERVAL_US = 1_000_000;
export const MAX_CHUNK_BYTES = 256 * 1024;

export function isMarker(record: { kind: string }): record is Marker {
  return record.kind === 'progress' || record.kind === 'gap' || record.kind === 'end';
}

/**
 * Whether a source says that it has sent all that it has. A watched folder does so after each file, by a pause without
 * an end. A raw stream that falls silent does by a pause of no length, as it may have paused or died.
 */
export function isRest(record: {
  kind: string;
  timeUs: number;
  reason?: unknown;
  untilUs?: number | null;
}): boolean {
  return (
    record.kind === 'gap' && record.reason === 'pause' && (record.untilUs ?? record.timeUs) === record.timeUs
  );
}

export function isData<Data extends { kind: string }>(record: Stream<Data> | Command): record is Data {
  return !isMarker(record) && record.kind !== 'command';
}

/** A sensor's key in a map or a store. Names are the user's text, so no separator is safe between them. */
export function sensorKey({ asset, sensor }: { asset: string; sensor: string }): string {
  return JSON.stringify([asset, sensor]);
}

/** The fields that say where and when, for a record that derives from this one. */
export function originOf({ asset, sensor, runId, timeUs }: Omit<RunEnd, 'kind'>): Omit<RunEnd, 'kind'> {
  return { asset, sensor, runId, timeUs };
}

/** Names what starts at this sample of a sensor's run. */
export function eventIdOf({ asset, sensor, runId }: Omit<RunEnd, 'kind'>, sampleIndex: number): string {
  return `${escaped(asset)}/${escaped(sensor)}/${escaped(runId)}/${sampleIndex}`;
}

export function sensorOfEventId(eventId: string): { asset: string; sensor: string } {
  const [asset, sensor = ''] = eventId.split('/').map((name) => name.replace(/%25|%2F/g, decodeURIComponent));
  return { asset, sensor };
}

export function sampleIndexOf({ eventId }: { eventId: string }): number {
  return Number(eventId.slice(eventId.lastIndexOf('/') + 1));
}

/** Keeps ids distinct when a name holds the separator. */
function escaped(name: string): string {
  return name.replaceAll('%', '%25').replaceAll('/', '%2F');
}

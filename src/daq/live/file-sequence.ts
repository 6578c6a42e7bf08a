/** Joins the files of a watched folder into one run. */
import { createHash } from 'node:crypto';
import { withoutFirst } from '../../operators/detection/sequence.ts';
import type { Waveform } from '../../records/generated.ts';
import { sampleCount } from '../../records/samples.ts';
import { originOf, PROGRESS_INTERVAL_US, type Stream, sensorKey } from '../../records/stream.ts';
import type { Source } from '../inputs.ts';

/** A file whose times lie before 1980 has no date. */
const EARLIEST_DATE_US = Date.UTC(1980, 0) * 1000;
/** Nothing says that two files join seamlessly, and a false join would sound like a hit. */
const SHORTEST_PAUSE_US = 1000;
const HEAD_BYTES = 4096;

/** What a first reading tells about a file. */
export interface Survey {
  /** A hash of its first samples: the same for a file that has grown, and another for a new one of that name. */
  head: string;
  samples: number;
  runId: string;
  fromUs: number;
  toUs: number;
  isContinuous: boolean;
  /** The key of its first sensor. */
  sensor: string;
  partOf?: string;
}

/** How far the run has got. It is plain JSON, and is committed with the records. */
export interface Position {
  runId: string;
  /** The file in hand, and what is added to its times. */
  file: { name: string; head: string; shiftUs: number; partOf?: string };
  sensors: Record<string, SensorPosition>;
}

interface SensorPosition {
  nextIndex: number;
  /** The end of its samples so far. */
  endUs: number;
  /** What is added to the sample indices of the file in hand; null until its first chunk. */
  indexShift: number | null;
}

export async function survey(source: Source): Promise<Survey> {
  let found: Survey | undefined;
  for await (const record of source.records()) {
    if (record.kind !== 'waveform') continue;
    const { runId, timeUs, signal, trigger } = record;
    found ??= {
      head: createHash('sha256').update(signal.samples.subarray(0, HEAD_BYTES)).digest('hex').slice(0, 16),
      samples: 0,
      runId,
      fromUs: timeUs,
      toUs: timeUs,
      isContinuous: trigger === null,
      sensor: sensorKey(record),
      partOf: source.partOf,
    };
    found.samples += sampleCount(signal);
    found.toUs = Math.max(found.toUs, endOf(record));
  }
  if (!found) throw new Error('it holds no samples');
  return found;
}

/** Takes a file in hand. One without a date ended when it was last written. */
export function place(
  previous: Position | undefined,
  name: string,
  file: Survey,
  modifiedMs: number,
): Position {
  if (previous?.file.name === name && previous.file.head === file.head) return previous;
  const sensors = Object.entries(previous?.sensors ?? {});
  const shiftUs =
    previous && continues(previous, file)
      ? previous.file.shiftUs
      : shiftOf(
          file,
          modifiedMs,
          sensors.map(([, { endUs }]) => endUs),
        );
  return {
    runId: previous?.runId ?? file.runId,
    file: { name, head: file.head, shiftUs, partOf: file.partOf },
    sensors: Object.fromEntries(sensors.map(([key, sensor]) => [key, { ...sensor, indexShift: null }])),
  };
}

/** The parts of one recording, such as a file for each hit, share a clock, unless the test was started anew. */
function continues(previous: Position, file: Survey): boolean {
  if (file.partOf === undefined || file.partOf !== previous.file.partOf) return false;
  const endUs = previous.sensors[file.sensor]?.endUs ?? Number.NEGATIVE_INFINITY;
  return (file.isContinuous ? file.fromUs + 1 : file.toUs) + previous.file.shiftUs >= endUs;
}

function shiftOf(file: Survey, modifiedMs: number, sensorEndsUs: readonly number[]): number {
  const isDated = file.fromUs >= EARLIEST_DATE_US;
  let shiftUs = isDated ? 0 : Math.round(modifiedMs * 1000) - file.toUs;
  if (file.isContinuous || !isDated) {
    shiftUs = Math.max(shiftUs, ...sensorEndsUs.map((endUs) => endUs + SHORTEST_PAUSE_US - file.fromUs));
  }
  // Triggered records bring their progress with them, and it must stay on its grid.
  return file.isContinuous ? shiftUs : Math.ceil(shiftUs / PROGRESS_INTERVAL_US) * PROGRESS_INTERVAL_US;
}

/** A record of the file in hand as records of the run, without samples that were sent before. Moves the position. */
export function inRun(position: Position, own: Stream<Waveform>): Stream<Waveform>[] {
  const { shiftUs } = position.file;
  const record = { ...own, runId: position.runId, timeUs: own.timeUs + shiftUs };
  const key = sensorKey(record);
  if (record.kind === 'progress') return [record];
  if (record.kind === 'gap') return [{ ...record, untilUs: record.untilUs && record.untilUs + shiftUs }];
  // The run goes on. A gap that is still open lets the operators finish with this file.
  if (record.kind === 'end') return [{ kind: 'gap', ...originOf(record), untilUs: null, reason: 'pause' }];

  const before = position.sensors[key];
  const sensor = before ?? { nextIndex: 0, endUs: record.timeUs, indexShift: null };
  const output: Stream<Waveform>[] = [];
  if (sensor.indexShift === null) {
    const pauseUs = record.trigger ? 0 : record.timeUs - sensor.endUs;
    const pauseSamples = Math.round((pauseUs * record.signal.sampleRateHz) / 1e6);
    sensor.indexShift = sensor.nextIndex + pauseSamples - record.firstSampleIndex;
    if (pauseUs > 0) {
      output.push({
        kind: 'gap',
        ...originOf(record),
        timeUs: sensor.endUs,
        untilUs: record.timeUs,
        reason: 'pause',
      });
    }
  }
  record.firstSampleIndex += sensor.indexShift;
  const sent = Math.max(0, sensor.nextIndex - record.firstSampleIndex);
  if (sent >= sampleCount(record.signal)) return output;
  sensor.nextIndex = record.firstSampleIndex + sampleCount(record.signal);
  sensor.endUs = endOf(record);
  position.sensors[key] = sensor;
  return [...output, withoutFirst(record, sent)];
}

function endOf({ timeUs, signal }: Waveform): number {
  return timeUs + Math.round((sampleCount(signal) * 1e6) / signal.sampleRateHz);
}

/** Joins the files of a watched folder into one run. Its sample indices always rise, and its time is each file's own. */
import { randomBytes } from 'node:crypto';
import type { Waveform } from '../../records/generated.ts';
import { sampleCount } from '../../records/samples.ts';
import { originOf, PROGRESS_INTERVAL_US, type Stream, sensorKey } from '../../records/stream.ts';
import { endOf, type Survey } from './survey.ts';

/** A file whose times lie before 1980 has no date. */
const EARLIEST_DATE_US = Date.UTC(1980, 0) * 1000;
/** Nothing says that two undated files join seamlessly. */
const SHORTEST_PAUSE_US = 1000;
/** A file that was written this much before the last one is a late one, or the clock has stepped back. */
const OUT_OF_ORDER_MS = 1000;
/** How far past its own time a file is put to follow the last: when times jitter, and in a backlog. */
const JITTER_US = 5e6;
const BACKLOG_US = 3600e6;
/** Times are rounded to the microsecond. */
const ROUNDING_US = 2;
/** Indices count no more of a pause than this, so that dates years apart do not use them up. */
const LONGEST_COUNTED_PAUSE_US = 60e6;

/** How far the run has got. It is plain JSON, and is committed with the records. */
export interface Position {
  readonly runId: string;
  /** The name under which the run is published. */
  readonly source?: string;
  /** The file that was sent last. */
  file: Placement;
  readonly sensors: Record<string, { nextIndex: number; endUs: number }>;
}

export interface Placement {
  /** What is added to the file's times. */
  readonly shiftUs: number;
  readonly endUs: number;
  readonly modifiedMs?: number;
  readonly partOf?: string;
}

/**
 * A source that takes over from another begins a run of its own. Should the other come back to a shared run,
 * it would use sample indices a second time, and workers would drop its samples as repeats.
 */
export function positionFor(source: string | undefined, stored: Position): Position {
  if ((stored.source ?? source) === source) return { ...stored, source };
  return { runId: randomBytes(8).toString('hex'), source, file: stored.file, sensors: {} };
}

/** Puts a file in time. `knownShiftUs` is that of its start, if that was sent before. */
export function place(
  position: Position | undefined,
  file: Survey,
  modifiedMs: number,
  knownShiftUs?: number,
): Placement {
  const shiftUs = knownShiftUs ?? shiftOf(position, file, modifiedMs);
  return { shiftUs, endUs: file.toUs + shiftUs, modifiedMs, partOf: file.partOf };
}

/** A file without a date ended when it was last written, unless that crowds the file before it. */
function shiftOf(position: Position | undefined, file: Survey, modifiedMs: number): number {
  if (file.fromUs >= EARLIEST_DATE_US) return 0;
  if (position && continues(position, file, modifiedMs)) return position.file.shiftUs;
  let shiftUs = Math.round(modifiedMs * 1000) - file.toUs;
  if (position) {
    const sinceLastMs = modifiedMs - (position.file.modifiedMs ?? modifiedMs);
    const isBacklog = sinceLastMs * 1000 < (file.toUs - file.fromUs) / 2;
    const overlapUs = position.file.endUs + SHORTEST_PAUSE_US - (file.fromUs + shiftUs);
    const isCrowded = sinceLastMs >= -OUT_OF_ORDER_MS && overlapUs <= (isBacklog ? BACKLOG_US : JITTER_US);
    if (isCrowded) shiftUs += Math.max(0, overlapUs);
  }
  // Triggered records bring their progress with them, and it must stay on its grid.
  return file.isContinuous ? shiftUs : Math.ceil(shiftUs / PROGRESS_INTERVAL_US) * PROGRESS_INTERVAL_US;
}

/** The parts of one recording, such as a file for each hit, share a clock, unless the test was started anew. */
function continues({ file: last, sensors }: Position, file: Survey, modifiedMs: number): boolean {
  if (file.partOf === undefined || file.partOf !== last.partOf) return false;
  const [sensor] = file.ends.keys();
  const endUs = sensors[sensor]?.endUs ?? Number.NEGATIVE_INFINITY;
  const isLatePart = modifiedMs < (last.modifiedMs ?? modifiedMs);
  return isLatePart || (file.isContinuous ? file.fromUs + 1 : file.toUs) + last.shiftUs >= endUs;
}

/** Makes the records of one file records of the run, and moves the position with each. */
export function joinRun(position: Position, file: Placement): (own: Stream<Waveform>) => Stream<Waveform>[] {
  const indexShifts = new Map<string, number>();
  return (own) => {
    position.file = file;
    const record = { ...own, runId: position.runId, timeUs: own.timeUs + file.shiftUs };
    if (record.kind === 'progress') return [record];
    if (record.kind === 'gap')
      return [{ ...record, untilUs: record.untilUs && record.untilUs + file.shiftUs }];
    // The run goes on. A gap that is still open lets the operators finish with this file.
    if (record.kind === 'end') return [{ kind: 'gap', ...originOf(record), untilUs: null, reason: 'pause' }];

    if (record.recordingStartUs !== null) record.recordingStartUs += file.shiftUs;
    const key = sensorKey(record);
    const output: Stream<Waveform>[] = [];
    let indexShift = indexShifts.get(key);
    if (indexShift === undefined) {
      const { nextIndex, endUs } = position.sensors[key] ?? { nextIndex: 0, endUs: record.timeUs };
      indexShift = nextIndex - record.firstSampleIndex;
      if (!record.trigger && record.timeUs - endUs > ROUNDING_US) {
        const countedUs = Math.min(record.timeUs - endUs, LONGEST_COUNTED_PAUSE_US);
        indexShift += Math.round((countedUs * record.signal.sampleRateHz) / 1e6);
        output.push({
          kind: 'gap',
          ...originOf(record),
          timeUs: endUs,
          untilUs: record.timeUs,
          reason: 'pause',
        });
      }
      indexShifts.set(key, indexShift);
    }
    record.firstSampleIndex += indexShift;
    position.sensors[key] = {
      nextIndex: record.firstSampleIndex + sampleCount(record.signal),
      endUs: endOf(record),
    };
    return [...output, record];
  };
}

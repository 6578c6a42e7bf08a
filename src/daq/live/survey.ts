/** What a first reading tells about a file of a watched folder, before any of it is sent. */
import { createHash } from 'node:crypto';
import type { Waveform } from '../../records/generated.ts';
import { bytesOf, type Samples, sampleCount, samplesOf } from '../../records/samples.ts';
import { sensorKey } from '../../records/stream.ts';
import { runEnd } from '../../signal/flatline.ts';
import { withWindow } from '../file-window.ts';
import type { Source } from '../inputs.ts';

const HEAD_SAMPLES = 32;
const FIRST_BYTES = 4096;
/** A file that was given its size before its content ends in zero bytes, and its signal in constant samples. */
const UNWRITTEN_BYTES = 32;
const UNWRITTEN_SAMPLES = 8;

export interface Survey {
  /** A hash of the first samples that vary, by which its content is looked up. Null if none does. */
  head: string | null;
  /** A hash of the start of its first record, by which release 0.1.0 knew a file. */
  firstBytes: string;
  /** Whether those bytes are all the same sample. */
  startsFlat: boolean;
  runId: string;
  fromUs: number;
  toUs: number;
  samples: number;
  isContinuous: boolean;
  partOf?: string;
  /** By sensor key, in order of appearance: the file's own index at which the written samples end. */
  ends: Map<string, number>;
  /** The sensors whose samples are all the same. */
  flat: Set<string>;
  /** Whether it ends in zeros that may yet be replaced. `ends` leave those out, unless there is nothing else. */
  isUnfilled: boolean;
}

/** A sensor's samples so far, and the constant ones at their end. */
interface Extent {
  end: number;
  lastValue: number;
  constantFrom: number;
  isFlat: boolean;
}

export async function survey(source: Source): Promise<Survey> {
  // This also fails with the system's own error on a locked file, where a format's library may hide it.
  const endsInZeros = withWindow(source.path, (file) =>
    file.upTo(Math.max(0, file.size - UNWRITTEN_BYTES), UNWRITTEN_BYTES).every((byte) => byte === 0),
  );
  const extents = new Map<string, Extent>();
  let first: Waveform | undefined;
  let head: string | null = null;
  let toUs = Number.NEGATIVE_INFINITY;
  let total = 0;
  for await (const record of source.records()) {
    if (record.kind !== 'waveform') continue;
    first ??= record;
    const key = sensorKey(record);
    const samples = samplesOf(record.signal);
    const extent = extended(extents.get(key), samples, record.firstSampleIndex);
    extents.set(key, extent);
    if (!extent.isFlat)
      head ??= hashOf(bytesOf(samples.subarray(runEnd(samples, 0)).subarray(0, HEAD_SAMPLES)));
    toUs = Math.max(toUs, endOf(record));
    total += samples.length;
  }
  if (!first) throw new Error('it holds no samples.');
  const firstBytes = first.signal.samples.subarray(0, FIRST_BYTES);
  const firstSamples = samplesOf({ ...first.signal, samples: firstBytes });
  const written = endsInZeros ? writtenEnds(extents) : undefined;
  return {
    head,
    firstBytes: hashOf(firstBytes),
    startsFlat: firstSamples.every((sample) => sample === firstSamples[0]),
    runId: first.runId,
    fromUs: first.timeUs,
    toUs,
    samples: total,
    isContinuous: first.trigger === null,
    partOf: source.partOf,
    ends: written ?? new Map([...extents].map(([key, { end }]) => [key, end])),
    flat: new Set([...extents].flatMap(([key, { isFlat }]) => (isFlat ? [key] : []))),
    isUnfilled: written !== undefined || (endsInZeros && head === null),
  };
}

function extended(before: Extent | undefined, samples: Samples, index: number): Extent {
  const lastValue = samples[samples.length - 1];
  let from = samples.length;
  while (from > 0 && samples[from - 1] === lastValue) from--;
  const end = index + samples.length;
  if (from === 0 && before?.lastValue === lastValue) return { ...before, end };
  return { end, lastValue, constantFrom: index + from, isFlat: from === 0 && !before };
}

/** Where the signals break off, if any does. A dead channel is written as far as the others are. */
function writtenEnds(extents: Map<string, Extent>): Map<string, number> | undefined {
  const breaksOff = ({ isFlat, end, constantFrom }: Extent): boolean =>
    !isFlat && end - constantFrom >= UNWRITTEN_SAMPLES;
  // The last sample before the zeros may have only some of its bytes.
  const writtenEnd = (extent: Extent): number => (breaksOff(extent) ? extent.constantFrom - 1 : extent.end);
  const live = [...extents.values()].filter(({ isFlat }) => !isFlat);
  if (!live.some(breaksOff)) return undefined;
  const furthest = Math.max(...live.map(writtenEnd));
  return new Map([...extents].map(([key, extent]) => [key, Math.min(writtenEnd(extent), furthest)]));
}

function hashOf(bytes: Uint8Array): string {
  return createHash('sha256').update(bytes).digest('hex').slice(0, 16);
}

export function endOf({ timeUs, signal }: Waveform): number {
  return timeUs + Math.round((sampleCount(signal) * 1e6) / signal.sampleRateHz);
}

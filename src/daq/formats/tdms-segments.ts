/** One pass over the segments of a TDMS file, to learn where each channel's values lie. */
import type { Reporter } from '../../reporter.ts';
import type { FileWindow } from '../file-window.ts';
import type { NumberType } from '../number-types.ts';
import { badInput } from '../recording.ts';
import { type Property, type RawIndex, readMetadata, type Timestamp } from './tdms-metadata.ts';

/** `chunks` groups of `count` values. Segments that repeat evenly share one, so that a long file needs few. */
export interface Extent {
  start: number;
  count: number;
  /** Bytes from a value to the next. */
  step: number;
  chunks: number;
  /** Bytes from a chunk to the next. */
  stride: number;
  /** Where the writer stated the time of its first value. */
  startTime?: Timestamp;
}

export interface TdmsObject {
  properties: Map<string, Property>;
  index?: RawIndex;
  type?: NumberType;
  extents: Extent[];
  nextStartTime?: Timestamp;
}

const LEAD_IN_BYTES = 28;
const [HAS_METADATA, NEW_OBJECT_LIST, HAS_RAW_DATA, INTERLEAVED, BIG_ENDIAN] = [2, 4, 8, 32, 64];
const MAX_METADATA_BYTES = 1 << 26;
const MAX_OBJECTS = 1 << 17;
const MAX_EXTENTS = 1 << 23;

interface Place {
  object: TdmsObject;
  offset: number;
  count: number;
  step: number;
}

export function readSegments(file: FileWindow, reporter: Reporter): Map<string, TdmsObject> {
  const objects = new Map<string, TdmsObject>();
  /** In the order of their data, and whether they have any. */
  const active = new Map<TdmsObject, boolean>();
  let layout: { places: Place[]; chunkBytes: number } = { places: [], chunkBytes: 0 };
  let previous: { flags: number; metadata: Buffer } | undefined;
  let extents = 0;

  function update(metadata: Buffer, flags: number, position: number): void {
    if (flags & NEW_OBJECT_LIST) active.clear();
    for (const { path, index, properties } of readMetadata(metadata, Boolean(flags & BIG_ENDIAN), position)) {
      const object: TdmsObject = objects.get(path) ?? { properties: new Map(), extents: [] };
      if (objects.set(path, object).size > MAX_OBJECTS)
        throw badInput(`it is past the limit of ${MAX_OBJECTS} channels.`);
      if (typeof index === 'object') object.index = index;
      if (index === 'same' && !object.index)
        throw badInput(`${path} refers to earlier data at byte ${position}, but has none.`);
      active.set(object, index !== 'none');
      for (const [name, value] of properties) {
        object.properties.set(name, value);
        if (name === 'wf_start_time' && typeof value === 'object') object.nextStartTime = value;
      }
    }
  }

  for (let at = 0; at < file.size; ) {
    const stop = (): Map<string, TdmsObject> => {
      if (at === 0) throw badInput('it does not begin as a TDMS file does.');
      reporter.warn(
        `it is cut short or damaged at byte ${at} of ${file.size}. The samples before that are read.`,
      );
      return objects;
    };
    const leadIn = file.upTo(at, LEAD_IN_BYTES);
    if (leadIn.length < LEAD_IN_BYTES || leadIn.readUInt32BE(0) !== 0x5444536d) return stop();
    const flags = leadIn.readUInt32LE(4);
    const dataStart = at + LEAD_IN_BYTES + uint64(leadIn, 20, flags);
    // A writer that is cut off leaves all ones for the length.
    const end = at + LEAD_IN_BYTES + uint64(leadIn, 12, flags);
    if (dataStart > Math.min(end, file.size, at + MAX_METADATA_BYTES)) return stop();

    const metadata = file.at(at + LEAD_IN_BYTES, flags & HAS_METADATA ? dataStart - at - LEAD_IN_BYTES : 0);
    if (flags !== previous?.flags || (metadata.length > 0 && !metadata.equals(previous.metadata))) {
      if (metadata.length > 0) update(metadata, flags, at);
      layout = layOut(active, flags, at);
      previous = { flags, metadata };
    }
    const dataBytes = Math.min(end, file.size) - dataStart;
    const { places, chunkBytes } = layout;
    const chunks = chunkBytes > 0 ? Math.floor(dataBytes / chunkBytes) : 0;
    const rest = dataBytes - chunks * chunkBytes;
    if (end > file.size) {
      reporter.warn(
        `it is cut short at byte ${file.size}, in the segment at byte ${at}. Its whole samples are read.`,
      );
    } else if (flags & HAS_RAW_DATA ? rest > 0 : chunks > 0) {
      reporter.warn('some segments do not hold the amount of data that they state.');
    }
    for (const { object, offset, count, step } of flags & HAS_RAW_DATA ? places : []) {
      const start = dataStart + offset;
      extents += extend(object, { start, count, step, chunks, stride: chunkBytes });
      // In a whole segment, a short last chunk is shared out evenly. In one that was cut, it just ends.
      const share = end > file.size || step !== object.type?.bytes ? 1 : rest / chunkBytes;
      const [lastOffset, size] = [Math.round(offset * share), object.type?.bytes ?? 0];
      const last = Math.min(
        Math.floor(count * share + 1e-9),
        Math.floor((rest - lastOffset - size) / step) + 1,
      );
      const lastStart = dataStart + chunks * chunkBytes + lastOffset;
      if (last > 0 && (share === 1 || Math.abs(count * share - last) < 1e-6)) {
        extents += extend(object, { start: lastStart, count: last, step, chunks: 1, stride: 0 });
      }
    }
    if (extents > MAX_EXTENTS)
      throw badInput(`it is past the limit of ${MAX_EXTENTS} uneven pieces. Defragment it in LabVIEW.`);
    at = end;
  }
  return objects;
}

function uint64(bytes: Buffer, at: number, flags: number): number {
  return flags & BIG_ENDIAN
    ? bytes.readUInt32BE(at) * 2 ** 32 + bytes.readUInt32BE(at + 4)
    : bytes.readUInt32LE(at + 4) * 2 ** 32 + bytes.readUInt32LE(at);
}

/** Where each channel of numbers lies in a chunk. */
function layOut(
  active: Map<TdmsObject, boolean>,
  flags: number,
  position: number,
): { places: Place[]; chunkBytes: number } {
  const filled = [...active].flatMap(([object, hasData]) =>
    hasData && object.index?.count ? [{ object, ...object.index }] : [],
  );
  const buffers: number[] = [];
  for (const { daqmx, count } of filled) {
    if (daqmx)
      buffers[daqmx.buffer] = Math.max(buffers[daqmx.buffer] ?? 0, count * daqmx.widths[daqmx.buffer]);
  }
  const sum = (sizes: number[]): number => sizes.reduce((total, size) => total + size, 0);
  const chunkBytes = sum(buffers) + sum(filled.map(({ bytes }) => bytes));
  const interleaved = flags & INTERLEAVED && filled.length > 1 && buffers.length === 0;
  if (interleaved && filled.some(({ count }) => count !== filled[0].count)) {
    throw badInput(`the interleaved channels at byte ${position} differ in length.`);
  }
  const places: Place[] = [];
  let offset = 0;
  for (const { object, count, type, bytes, daqmx } of filled) {
    if (type) {
      const bigEndian = Boolean(flags & BIG_ENDIAN);
      object.type ??= { ...type, bigEndian };
      if (
        object.type.kind !== type.kind ||
        object.type.bytes !== type.bytes ||
        object.type.bigEndian !== bigEndian
      ) {
        throw badInput(`a channel changes its data type at byte ${position}.`);
      }
      const plain = { offset, step: interleaved ? chunkBytes / count : type.bytes };
      const buffered = daqmx && {
        offset: sum(buffers.slice(0, daqmx.buffer)) + daqmx.byteOffset,
        step: daqmx.widths[daqmx.buffer],
      };
      places.push({ object, count, ...(buffered ?? plain) });
    }
    offset += interleaved ? bytes / count : bytes;
  }
  return { places, chunkBytes };
}

/** Gives the number of extents that this adds. */
function extend(object: TdmsObject, next: Extent): number {
  if (next.chunks === 0) return 0;
  // Chunks that follow each other without a break are one.
  if (next.stride === next.count * next.step) [next.count, next.chunks] = [next.count * next.chunks, 1];
  const last = object.extents.at(-1);
  if (
    last &&
    !object.nextStartTime &&
    next.chunks === 1 &&
    next.count === last.count &&
    next.step === last.step
  ) {
    if (last.chunks === 1) last.stride = next.start - last.start;
    if (next.start === last.start + last.chunks * last.stride) {
      last.chunks++;
      return 0;
    }
  }
  object.extents.push({ ...next, startTime: object.nextStartTime });
  object.nextStartTime = undefined;
  return 1;
}

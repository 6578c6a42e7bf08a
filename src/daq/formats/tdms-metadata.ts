/** The metadata of a TDMS segment: objects, each with the shape of its raw data and its properties. */
import type { NumberType } from '../number-types.ts';
import { badInput } from '../recording.ts';

export type Property = string | number | Timestamp;

export interface Timestamp {
  /** Whole seconds from 1904, or 0 where the time is relative. */
  seconds: number;
  fractionS: number;
}

/** What an object holds in each chunk of a segment. */
export interface RawIndex {
  count: number;
  /** Absent for text, times and complex numbers, which are no signals. */
  type?: Omit<NumberType, 'bigEndian'>;
  bytes: number;
  /** DAQmx stores the buffers of its devices as they are. */
  daqmx?: { widths: number[]; buffer: number; byteOffset: number; bit?: number };
}

export interface ObjectUpdate {
  path: string;
  index: RawIndex | 'none' | 'same';
  properties: [string, Property][];
}

const int = (bytes: number): RawIndex['type'] => ({ kind: 'int', bytes });
const uint = (bytes: number): RawIndex['type'] => ({ kind: 'uint', bytes });
const float = (bytes: number): RawIndex['type'] => ({ kind: 'float', bytes });

const TYPES = new Map([
  ...[1, 2, 4, 8].flatMap((bytes, i) => [[1 + i, int(bytes)] as const, [5 + i, uint(bytes)] as const]),
  [0x09, float(4)],
  [0x0a, float(8)],
  [0x19, float(4)],
  [0x1a, float(8)],
  [0x21, uint(1)],
]);
const DAQMX_TYPES = [...[1, 2, 4, 8].flatMap((bytes) => [uint(bytes), int(bytes)]), float(4), float(8)];
const STRING = 0x20;
const TIMESTAMP = 0x44;
/** Void, extended floats, times and complex numbers. */
const OTHER_SIZES = new Map([
  [0, 0],
  [0x0b, 16],
  [0x1b, 16],
  [TIMESTAMP, 16],
  [0x08000c, 8],
  [0x10000d, 16],
]);
const NO_DATA = 0xffff_ffff;
const DAQMX_ANALOG = 0x1269;
const DAQMX_DIGITAL = [0x126a, 0x1369];

export function readMetadata(bytes: Buffer, bigEndian: boolean, position: number): ObjectUpdate[] {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const little = !bigEndian;
  const damaged = (what: string): Error => badInput(`the metadata at byte ${position} ${what}.`);
  let at = 0;
  const pass = (length: number): number => {
    if (at + length > bytes.length) throw damaged('is damaged');
    at += length;
    return at - length;
  };
  const uint32 = (): number => view.getUint32(pass(4), little);
  const uint64 = (): number => Number(view.getBigUint64(pass(8), little));
  const text = (): string => bytes.toString('utf8', pass(uint32()), at);
  const listOf = <T>(item: () => T): T[] => {
    const items: T[] = [];
    for (let left = uint32(); left > 0; left--) items.push(item());
    return items;
  };
  const sizeOf = (code: number): number => {
    const size = TYPES.get(code)?.bytes ?? OTHER_SIZES.get(code);
    if (size === undefined) throw damaged(`has the unknown data type 0x${code.toString(16)}`);
    return size;
  };

  function value(): Property {
    const code = uint32();
    if (code === STRING) return text();
    const [size, type] = [sizeOf(code), TYPES.get(code)];
    const from = pass(size);
    if (code === TIMESTAMP) {
      const seconds = Number(view.getBigInt64(from + (little ? 8 : 0), little));
      return { seconds, fractionS: Number(view.getBigUint64(from + (little ? 0 : 8), little)) / 2 ** 64 };
    }
    if (!type) return Number.NaN;
    if (type.kind === 'float')
      return size === 4 ? view.getFloat32(from, little) : view.getFloat64(from, little);
    const signed = type.kind === 'int';
    if (size === 8) return Number(signed ? view.getBigInt64(from, little) : view.getBigUint64(from, little));
    return bytes[`read${signed ? 'Int' : 'UInt'}${little ? 'LE' : 'BE'}`](from, size);
  }

  function index(): ObjectUpdate['index'] {
    const header = uint32();
    if (header === NO_DATA) return 'none';
    if (header === 0) return 'same';
    const [code, dimensions, count] = [uint32(), uint32(), uint64()];
    if (dimensions !== 1) throw damaged('is damaged');
    const digital = DAQMX_DIGITAL.includes(header);
    if (header !== DAQMX_ANALOG && !digital) {
      return { count, type: TYPES.get(code), bytes: code === STRING ? uint64() : count * sizeOf(code) };
    }
    const scalers = listOf(() => {
      const [type, buffer, offset] = [DAQMX_TYPES[uint32()], uint32(), uint32()];
      pass(digital ? 5 : 8);
      return {
        type,
        buffer,
        byteOffset: digital ? offset >>> 3 : offset,
        bit: digital ? offset & 7 : undefined,
      };
    });
    const widths = listOf(uint32);
    const fits = ({ type, buffer, byteOffset }: (typeof scalers)[0]): boolean =>
      byteOffset + (type?.bytes ?? 0) <= widths[buffer];
    if (scalers.length === 0 || !scalers.every(fits)) throw damaged('is damaged');
    // A channel that is computed from several raw values, as a thermocouple's is, is no AE signal.
    const { type, ...place } = scalers[0];
    return { count, type: scalers.length === 1 ? type : undefined, bytes: 0, daqmx: { widths, ...place } };
  }

  return listOf(() => ({
    path: text(),
    index: index(),
    properties: listOf((): [string, Property] => [text(), value()]),
  }));
}

/** The array layout: named arrays in a container such as .npz. See docs/inputs.md. */
import type { Samples } from '../../records/samples.ts';
import { MAX_CHUNK_BYTES } from '../../records/stream.ts';
import type { Reporter } from '../../reporter.ts';
import { everyNth, type Numbers, toSamples } from '../number-types.ts';
import { type Block, badInput, type InputOptions, NotARecording, type Recording } from '../recording.ts';
import { scaleOf } from '../scale.ts';

export interface StoredArray {
  readonly shape: readonly number[];
  /** Whether the first index runs fastest in storage. */
  readonly columnMajor: boolean;
  /** All values in the order of storage, `count` at a time. */
  pieces(count: number): AsyncIterable<Numbers>;
  /** All values as text, if they are stored as text. */
  texts?(): Promise<string[]>;
}

/** Arrays by name. Each is opened only if it is used, so that others in the container can be of any type. */
export type Variables = ReadonlyMap<string, () => Promise<StoredArray>>;

const SENSOR = '1';
const PIECE_SAMPLES = MAX_CHUNK_BYTES / 2;
const MAX_RECORDS = 2 ** 25;
const MAX_RECORD_SAMPLES = 2 ** 27;
const MAX_HELD_SAMPLES = 2 ** 28;

export async function openArrayLayout(
  variables: Variables,
  options: InputOptions,
  reporter: Reporter,
): Promise<Recording> {
  const waveforms = await variables.get('waveforms')?.();
  if (!waveforms) {
    throw new NotARecording(`it has no array named waveforms, only: ${[...variables.keys()].join(', ')}.`);
  }
  const { shape } = waveforms;
  if (shape.length < 1 || shape.length > 2 || waveforms.texts) {
    throw badInput(`waveforms must be numbers, as samples or records × samples. Its shape is (${shape}).`);
  }
  if (sizeOf(waveforms) === 0) throw badInput('it holds no samples.');
  const continuous = shape.length === 1 || shape[1] === 1;
  const count = continuous ? 1 : shape[0];
  if (count > MAX_RECORDS || (!continuous && shape[1] > MAX_RECORD_SAMPLES)) {
    throw badInput(
      `waveforms is ${shape.join(' × ')}, past the limit of ${MAX_RECORDS} records of ${MAX_RECORD_SAMPLES} samples.`,
    );
  }
  const column = columnsOf(variables);
  const scale = scaleOf(
    {
      sampleRateHz: (await column.numbers('sample_rate_hz', 1))?.(0),
      voltsPerCount: (await column.numbers('volts_per_count', 1))?.(0),
    },
    options,
    reporter,
  );
  const timeS = await column.numbers('time_s', count);
  const load = await column.numbers('load', count);
  const label = await column.labels('label', count);
  const about = (row: number): Omit<Block, 'samples' | 'offsetUs'> => ({
    sensor: SENSOR,
    scale,
    load: load?.(row),
    label: label?.(row),
  });

  async function* stretches(array: StoredArray): AsyncGenerator<Block> {
    const firstUs = (timeS?.(0) ?? 0) * 1e6;
    let index = 0;
    for await (const piece of array.pieces(PIECE_SAMPLES)) {
      const offsetUs = Math.round(firstUs) + (index * 1e6) / scale.sampleRateHz;
      yield { ...about(0), samples: toSamples(piece), offsetUs };
      index += piece.length;
    }
  }
  if (continuous) return { sensors: [SENSOR], startUs: 0, blocks: () => stretches(waveforms) };

  // Undated records come at a steady, slow pace, so that no rule reads a burst of activity into them.
  const spacingS = Math.ceil(shape[1] / scale.sampleRateHz);
  const order = timeS && orderByTime(timeS, count);
  if (order) reporter.warn('time_s is not in order. The records are read in order of time.');
  const pretrigger = await column.numbers('pretrigger_samples', count);
  const rows = order || waveforms.columnMajor ? heldRows(waveforms, order) : streamedRows(waveforms);
  return {
    sensors: [SENSOR],
    startUs: 0,
    async *blocks(): AsyncGenerator<Block> {
      for await (const [row, samples] of rows()) {
        const offsetUs = (timeS?.(row) ?? row * spacingS) * 1e6;
        yield { ...about(row), samples, offsetUs, trigger: { pretriggerSamples: pretrigger?.(row) } };
      }
    },
  };
}

type Rows = () => AsyncGenerator<[row: number, samples: Samples]>;

function streamedRows(array: StoredArray): Rows {
  const length = array.shape[1];
  return async function* () {
    let row = 0;
    for await (const piece of array.pieces(Math.ceil(PIECE_SAMPLES / length) * length)) {
      const samples = toSamples(piece);
      for (let at = 0; at < samples.length; at += length) yield [row++, samples.subarray(at, at + length)];
    }
  };
}

/** Rows that are not stored in the order in which they are wanted have to be held in memory. */
function heldRows(array: StoredArray, order?: Uint32Array): Rows {
  const [count, length] = array.shape;
  if (count * length > MAX_HELD_SAMPLES) {
    throw badInput(
      `over ${MAX_HELD_SAMPLES} samples can only be read as a stream. Save the records one after another (C order), sorted by time.`,
    );
  }
  return async function* () {
    let all: Samples | undefined;
    let filled = 0;
    for await (const piece of array.pieces(PIECE_SAMPLES)) {
      const samples = toSamples(piece);
      all ??= new (samples instanceof Int16Array ? Int16Array : Float32Array)(count * length);
      all.set(samples, filled);
      filled += samples.length;
    }
    for (let i = 0; all && i < count; i++) {
      const row = order?.[i] ?? i;
      yield [
        row,
        array.columnMajor ? everyNth(all, row, count) : all.slice(row * length, (row + 1) * length),
      ];
    }
  };
}

/** The rows by time, or nothing if they are in order already. */
function orderByTime(timeS: (row: number) => number, count: number): Uint32Array | undefined {
  let sorted = true;
  for (let row = 0; row < count; row++) {
    if (!Number.isFinite(timeS(row)))
      throw badInput(`time_s[${row}] is ${timeS(row)}. Give every record a time.`);
    if (row > 0 && timeS(row) < timeS(row - 1)) sorted = false;
  }
  if (sorted) return undefined;
  return Uint32Array.from({ length: count }, (_, row) => row).sort((a, b) => timeS(a) - timeS(b) || a - b);
}

type Column<T> = (name: string, count: number) => Promise<((row: number) => T) | undefined>;

/** Optional arrays with one value per record, or one for all. */
function columnsOf(variables: Variables): { numbers: Column<number>; labels: Column<string> } {
  const column =
    <T>(read: (array: StoredArray, name: string) => Promise<ArrayLike<T>>): Column<T> =>
    async (name, count) => {
      const array = await variables.get(name)?.();
      if (!array) return undefined;
      const size = sizeOf(array);
      if (size !== count && size !== 1)
        throw badInput(`${name} has ${size} values where ${count} are needed.`);
      const values = await read(array, name);
      return (row) => values[size === 1 ? 0 : row];
    };
  const numbers = async (array: StoredArray, name: string): Promise<Numbers> => {
    if (array.texts) throw badInput(`${name} is text. Save it as numbers.`);
    let all: Numbers = [];
    for await (const piece of array.pieces(sizeOf(array))) all = piece;
    return all;
  };
  return {
    numbers: column(numbers),
    labels: column(
      async (array, name) =>
        array.texts?.() ??
        Array.from(await numbers(array, name), (value) => (Number.isNaN(value) ? '' : `${value}`)),
    ),
  };
}

export function sizeOf({ shape }: Pick<StoredArray, 'shape'>): number {
  return shape.reduce((product, length) => product * length, 1);
}

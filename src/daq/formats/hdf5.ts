/** HDF5, and MATLAB 7.3, which is HDF5 with its own attributes and with the axes reversed. */
import { resolve } from 'node:path';
import { Dataset, File, Group, type Metadata, Reference, ready } from 'h5wasm/node';
import { messageOf } from '../../errors.ts';
import { ByteReader } from '../bytes.ts';
import { decodeNumbers, type Numbers, type NumberType } from '../number-types.ts';
import { badInput, type OpenRecording } from '../recording.ts';
import { openArrayLayout } from './array-layout.ts';
import { slabsOf } from './hdf5-slabs.ts';
import { type Leaf, listArray, textsOfCodes, unreadObject } from './matlab-lists.ts';
import { MAX_NESTING, MAX_VARIABLES, type StoredArray, sizeOf, type Variables } from './variables.ts';

const [INTEGER, FLOAT, STRING, REFERENCE, ENUM, VARIABLE_LENGTH] = [0, 1, 3, 7, 8, 9];

(await ready).activate_throwing_error_handler();

export const open: OpenRecording = async (path, options, reporter) =>
  openArrayLayout(list(path), options, reporter);

/** The library's errors are its whole call stack, of which the last step says the most. */
function explained(error: unknown): Error {
  if (!messageOf(error).includes('HDF5-DIAG')) return error as Error;
  const cause = messageOf(error)
    .match(/(?<=\(\): ).*/g)
    ?.at(-1);
  return badInput(`HDF5 cannot read it (${cause}). Copy it again, or save it with no compression but gzip.`);
}

function* reading<T>(path: string, read: (file: File) => Iterable<T>): Generator<T> {
  let file: File | undefined;
  try {
    file = new File(resolve(path), 'r');
    yield* read(file);
  } catch (error) {
    throw explained(error);
  } finally {
    file?.close();
  }
}

function withFile<T>(path: string, use: (file: File) => T): T {
  const [result] = reading(path, (file) => [use(file)]);
  return result;
}

function list(path: string): Variables {
  const variables = new Map<string, () => Promise<StoredArray>>();
  let visited = 0;
  function visit(entity: Group | Dataset, name: string, depth: number): void {
    if (depth > MAX_NESTING || ++visited > MAX_VARIABLES) {
      throw badInput(
        `it is past the limit of ${MAX_NESTING} levels or ${MAX_VARIABLES} variables, or its groups form a loop.`,
      );
    }
    const inside = (key: string): string => (name ? `${name}/${key}` : key);
    for (const [key, attribute] of Object.entries(entity.attrs)) {
      const single =
        attribute.metadata.total_size === 1 && [INTEGER, FLOAT, STRING].includes(attribute.metadata.type);
      if (!single || key.startsWith('MATLAB_')) continue;
      const held = heldArray([attribute.json_value].flat());
      variables.set(inside(key), async () => held);
    }
    if (entity instanceof Dataset) {
      const facts = { at: entity.path, metadata: entity.metadata, matlabClass: classOf(entity) };
      if (entity.attrs.MATLAB_object_decode) variables.set(name, () => Promise.reject(unreadObject(name)));
      else if (!entity.attrs.MATLAB_empty) variables.set(name, () => arrayOf(path, facts));
      return;
    }
    for (const key of entity.keys()) {
      const member = entity.get(key);
      // MATLAB keeps the contents of cells in `#refs#`.
      if ((member instanceof Group || member instanceof Dataset) && !key.startsWith('#'))
        visit(member, inside(key), depth + 1);
    }
  }
  withFile(path, (file) => visit(file, '', 0));
  return variables;
}

function classOf(dataset: Dataset): string | undefined {
  return dataset.attrs.MATLAB_class?.value?.toString();
}

function heldArray(values: unknown[]): StoredArray {
  return {
    shape: [values.length],
    columnMajor: false,
    floats: true,
    texts: typeof values[0] === 'string' ? async () => values.map(String) : undefined,
    async *pieces() {
      yield values.map(Number);
    },
  };
}

interface Facts {
  at: string;
  metadata: Metadata;
  matlabClass?: string;
}

async function arrayOf(path: string, { at, metadata, matlabClass }: Facts): Promise<StoredArray> {
  const stored = metadata.shape ?? [0];
  const shape = matlabClass ? stored.toReversed() : stored;
  const datasetIn = (file: File): Dataset => file.get(at) as Dataset;
  async function* streamed<T>(read: (file: File) => Iterable<T>): AsyncGenerator<T> {
    yield* reading(path, read);
  }
  if (metadata.type === REFERENCE) {
    const cellsIn = (file: File): Dataset[] =>
      [datasetIn(file).value].flat().map((cell) => cellOf(file, cell, at));
    const values = (): AsyncIterable<Numbers> =>
      streamed(function* (file) {
        for (const cell of cellsIn(file)) yield cell.attrs.MATLAB_empty ? [] : numbersIn(cell.value);
      });
    return listArray(
      withFile(path, (file) => cellsIn(file).map(leafOf)),
      values,
    );
  }
  if (metadata.type === STRING) return heldArray(withFile(path, (file) => [datasetIn(file).value].flat()));
  const element = metadata.vlen_type ?? metadata;
  if (![INTEGER, FLOAT, ENUM].includes(element.type) || (metadata.vlen_type && stored.length !== 1)) {
    throw badInput(`${at} holds neither numbers nor text. Save the signal as a plain array.`);
  }
  const floats = element.type === FLOAT;
  // The library hands over values in its own byte order.
  const type: NumberType = {
    kind: floats ? 'float' : element.signed ? 'int' : 'uint',
    bytes: element.size,
    bigEndian: false,
  };

  async function* pieces(count: number, from = 0, to = sizeOf({ shape })): AsyncGenerator<Numbers> {
    const reader = new ByteReader(streamed((file) => slabsOf(datasetIn(file), from, to)));
    try {
      for (let done = from; done < to; done += count)
        yield decodeNumbers(await reader.takeAll(Math.min(count, to - done) * type.bytes), type);
    } finally {
      await reader.close();
    }
  }
  const vectors = (): AsyncIterable<Numbers> =>
    streamed(function* (file) {
      for (let row = 0; row < stored[0]; row++)
        yield numbersIn([datasetIn(file).slice([[row, row + 1]])].flat()[0]);
    });
  const text = matlabClass === 'char';
  return {
    shape: text ? [shape[0]] : shape,
    columnMajor: matlabClass !== undefined,
    floats,
    pieces,
    texts: text ? () => textsOfCodes(pieces(sizeOf({ shape })), [{ shape, floats, text }]) : undefined,
    vectors: metadata.type === VARIABLE_LENGTH ? vectors : undefined,
  };
}

function cellOf(file: File, reference: unknown, at: string): Dataset {
  const cell: unknown = reference instanceof Reference ? file.dereference(reference) : null;
  if (cell instanceof Dataset && [INTEGER, FLOAT].includes(cell.metadata.type)) return cell;
  throw badInput(`the cells of ${at} hold neither numbers nor text.`);
}

function leafOf(cell: Dataset): Leaf {
  const shape = cell.attrs.MATLAB_empty ? [0, 0] : (cell.shape ?? []).toReversed();
  return { shape, floats: cell.metadata.type === FLOAT, text: classOf(cell) === 'char' };
}

function numbersIn(value: unknown): Numbers {
  const wide = value instanceof BigInt64Array || value instanceof BigUint64Array;
  return wide
    ? Array.from(value as ArrayLike<bigint>, Number)
    : ArrayBuffer.isView(value)
      ? (value as Float64Array)
      : [Number(value)];
}

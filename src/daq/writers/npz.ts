import { createWriteStream } from 'node:fs';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { ZipFile } from 'yazl';
import { bytesOf } from '../../records/samples.ts';

export interface NpyArray {
  /** NumPy's name of the type, such as `<i2`. */
  descr: string;
  shape: readonly number[];
  columnMajor?: boolean;
  /** The values in the order of storage, in pieces of any size. */
  pieces: Iterable<ArrayBufferView> | AsyncIterable<ArrayBufferView>;
}

/** A fixed date, so that the same arrays give the same file and so the same run id. */
const ENTRY_DATE = new Date(2000, 0, 1);

export async function writeNpz(
  path: string,
  arrays: Readonly<Record<string, NpyArray>>,
  zipOptions: { compress?: boolean; forceZip64Format?: boolean } = {},
): Promise<void> {
  const zip = new ZipFile();
  const file = createWriteStream(path);
  for (const [name, array] of Object.entries(arrays)) {
    const bytes = Readable.from(npyBytes(array)).on('error', (error) => file.destroy(error));
    zip.addReadStream(bytes, `${name}.npy`, {
      mtime: ENTRY_DATE,
      forceDosTimestamp: true,
      compress: false,
      ...zipOptions,
    });
  }
  zip.end();
  await pipeline(zip.outputStream, file);
}

export async function* npyBytes({ descr, shape, columnMajor, pieces }: NpyArray): AsyncGenerator<Buffer> {
  const tuple = shape.map((length) => `${length},`).join(' ');
  const text = `{'descr': '${descr}', 'fortran_order': ${columnMajor ? 'True' : 'False'}, 'shape': (${tuple}), }`;
  const padded = `${text.padEnd(Math.ceil((text.length + 11) / 64) * 64 - 11)}\n`;
  yield Buffer.from(
    `\x93NUMPY\x01\0${String.fromCharCode(padded.length & 255, padded.length >> 8)}${padded}`,
    'latin1',
  );
  for await (const piece of pieces) yield bytesOf(piece);
}

/** One number, or a list of numbers or of texts. */
export function npyOf(values: number | readonly number[] | readonly string[]): NpyArray {
  if (typeof values === 'number') return { descr: '<f8', shape: [], pieces: [Float64Array.of(values)] };
  const shape = [values.length];
  if (values.every((value) => typeof value === 'number')) {
    return { descr: '<f8', shape, pieces: [Float64Array.from(values)] };
  }
  const width = values.reduce((widest, text) => Math.max(widest, text.length), 1);
  const codePoints = new Uint32Array(values.length * width);
  values.forEach((text, row) => {
    codePoints.set(
      Array.from(text, (letter) => letter.codePointAt(0) ?? 0),
      row * width,
    );
  });
  return { descr: `<U${width}`, shape, pieces: [codePoints] };
}

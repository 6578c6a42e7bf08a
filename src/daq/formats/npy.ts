/** NumPy's .npy format, versions 1 to 3: a Python dictionary as text, then the values. */
import { stat } from 'node:fs/promises';
import { ByteReader, fileBytes } from '../bytes.ts';
import { decodeNumbers, type NumberType } from '../number-types.ts';
import { badInput, NotARecording, type OpenRecording } from '../recording.ts';
import { openArrayLayout } from './array-layout.ts';
import { type StoredArray, sizeOf } from './variables.ts';

const MAGIC = '\x93NUMPY';
const MAX_HEADER_BYTES = 1 << 20;
const KINDS: Partial<Record<string, NumberType['kind']>> = { i: 'int', u: 'uint', b: 'uint', f: 'float' };

interface Header {
  descr: string;
  shape: number[];
  columnMajor: boolean;
}

export const open: OpenRecording = async (path, options, reporter) => {
  const array = await openNpy('the array', () => fileBytes(path), (await stat(path)).size);
  if (array.texts) throw new NotARecording('it holds text.', { sure: true });
  return openArrayLayout(
    new Map([['the array', async () => array]]),
    { ...options, variables: ['the array'] },
    reporter,
  );
};

/** `bytes` gives the array's file from its beginning each time it is called. */
export async function openNpy(
  name: string,
  bytes: () => AsyncIterable<Buffer>,
  sizeBytes: number,
): Promise<StoredArray> {
  const first = new ByteReader(bytes());
  const { descr, shape, columnMajor } = await readHeader(name, first).finally(() => first.close());
  const size = sizeOf({ shape });

  async function* items(count: number, itemBytes: number, from = 0, to = size): AsyncGenerator<Buffer> {
    const reader = new ByteReader(bytes());
    try {
      await reader.skip(first.position + from * itemBytes);
      for (let done = from; done < to; done += count) {
        const piece = await reader.takeAll(Math.min(count, to - done) * itemBytes);
        // Reaching the end of the stream lets a container verify its checksum.
        if (done + count >= size) await reader.skip(Number.POSITIVE_INFINITY);
        yield piece;
      }
    } finally {
      await reader.close();
    }
  }

  const [, order, code, digits] = /^([<>|=]?)([iubfUS])([1-9]\d{0,3})$/.exec(descr) ?? [];
  const width = Number(digits);
  const kind = KINDS[code];
  if (!code || (kind && ![1, 2, 4, 8].includes(width))) {
    const advice = descr.includes('O') ? 'It is pickled: save it with .astype(str) or' : 'Save it with';
    throw badInput(`${name} has the type ${descr}. ${advice} .astype(float).`);
  }
  const type: NumberType = { kind: kind ?? 'uint', bytes: kind ? width : 4, bigEndian: order === '>' };

  const itemBytes = code === 'U' ? 4 * width : width;
  const present = Math.floor((sizeBytes - first.position) / itemBytes);
  if (present < size)
    throw badInput(`${name} ends after ${present} of its ${size} values. Copy or save it again.`);
  if (present > size) throw badInput(`${name} holds more than the ${size} values that its header states.`);

  async function texts(): Promise<string[]> {
    const all: string[] = [];
    for await (const piece of items(4096, itemBytes)) {
      for (let at = 0; at < piece.length; at += itemBytes) {
        const item = piece.subarray(at, at + itemBytes);
        const text =
          code === 'U' ? String.fromCodePoint(...Array.from(decodeNumbers(item, type))) : `${item}`;
        all.push(text.replaceAll('\0', ''));
      }
    }
    return all;
  }

  return {
    shape,
    columnMajor,
    texts: kind ? undefined : texts,
    floats: kind === 'float',
    async *pieces(count, from, to) {
      for await (const piece of items(count, width, from, to)) yield decodeNumbers(piece, type);
    },
  };
}

async function readHeader(name: string, reader: ByteReader): Promise<Header> {
  const damaged = (): Error => badInput(`${name} has no valid NumPy header. Save it again with numpy.save.`);
  const start = await reader.take(8);
  const lengthBytes = start[6] === 1 ? 2 : 4;
  const lengthField = await reader.take(lengthBytes);
  if (start.toString('latin1', 0, 6) !== MAGIC || lengthField.length < lengthBytes) throw damaged();
  const length = lengthField.readUIntLE(0, lengthBytes);
  if (length > MAX_HEADER_BYTES) throw damaged();
  const text = (await reader.take(length)).toString('latin1');
  const descr = /'descr':\s*(?:'([^']*)'|\[)/.exec(text);
  const order = /'fortran_order':\s*(True|False)/.exec(text);
  const shape = /'shape':\s*\(([\d\s,L]*)\)/.exec(text);
  if (!descr || !order || !shape || text.length < length) throw damaged();
  return {
    descr: descr[1] ?? 'of a table with named fields',
    shape: (shape[1].match(/\d+/g) ?? []).map(Number),
    columnMajor: order[1] === 'True',
  };
}

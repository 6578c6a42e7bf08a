/** MATLAB's text, and its lists: the cells of a cell array, or one field across an array of structures. */
import type { Numbers } from '../number-types.ts';
import { badInput } from '../recording.ts';
import { type StoredArray, sizeOf } from './variables.ts';

export interface Leaf {
  shape: readonly number[];
  floats: boolean;
  text: boolean;
}

/** Texts, single numbers or vectors, by what the leaves are. `values` gives those of each leaf in turn. */
export function listArray(leaves: readonly Leaf[], values: () => AsyncIterable<Numbers>): StoredArray {
  if (leaves.some(({ shape, text }) => shape.filter((length) => length > 1).length > 1 && !text)) {
    throw badInput('a cell array of matrices is not supported. Save one vector in each cell.');
  }
  const text = leaves.some((leaf) => leaf.text);
  return {
    shape: [leaves.length],
    columnMajor: true,
    floats: leaves.some(({ floats }) => floats),
    texts: text ? () => textsOfCodes(values(), leaves) : undefined,
    vectors: !text && leaves.some((leaf) => sizeOf(leaf) > 1) ? values : undefined,
    async *pieces(count, from = 0, to = leaves.length) {
      const all: number[] = [];
      for await (const one of values()) all.push(one[0] ?? Number.NaN);
      for (let at = from; at < to; at += count) yield all.slice(at, Math.min(at + count, to));
    },
  };
}

/** Each row of each matrix of character codes. MATLAB pads the shorter rows with spaces. */
export async function textsOfCodes(
  matrices: AsyncIterable<Numbers>,
  leaves: readonly Leaf[],
): Promise<string[]> {
  const texts: string[] = [];
  let i = 0;
  for await (const codes of matrices) {
    const rows = new Array<string>(Math.max(1, Math.min(leaves[i++].shape[0], codes.length))).fill('');
    for (let at = 0; at < codes.length; at++) rows[at % rows.length] += String.fromCharCode(codes[at]);
    for (const row of rows) texts.push(row.trimEnd());
  }
  return texts;
}

export function unreadObject(name: string): Error {
  return badInput(
    `${name} is a MATLAB object, such as a string or a table. Save it with cellstr() or table2array().`,
  );
}

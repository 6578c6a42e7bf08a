/** The nested elements of one variable in a MATLAB file of level 5. */
import type { ByteReader } from '../bytes.ts';
import { READ_BYTES } from '../file-window.ts';
import { decodeNumbers, type NumberType } from '../number-types.ts';
import { badInput } from '../recording.ts';
import type { Leaf } from './matlab-lists.ts';
import { MAX_NESTING, sizeOf } from './variables.ts';

export const MATRIX = 14;
export const UTF8 = 16;
const [CELL, STRUCT, CHAR, DOUBLE, SINGLE, LAST_NUMERIC, OBJECT] = [1, 2, 4, 6, 7, 15, 17];
const COMPLEX = 0x800;
const MAX_LEAVES = 1 << 22;
const TYPES: Partial<Record<number, [NumberType['kind'], number]>> = {
  1: ['int', 1],
  2: ['uint', 1],
  3: ['int', 2],
  4: ['uint', 2],
  5: ['int', 4],
  6: ['uint', 4],
  7: ['float', 4],
  9: ['float', 8],
  12: ['int', 8],
  13: ['uint', 8],
  [UTF8]: ['uint', 1],
  17: ['uint', 2],
  18: ['uint', 4],
};

/** A plain array, somewhere in the bytes of a top-level element. */
export interface Stored extends Leaf {
  position: number;
  bytes: number;
  code: number;
  type: NumberType;
  /** Whether it is in a cell or in an array of structures, whose like members make one list. */
  listed: boolean;
}

/** Finds the plain arrays in one top-level variable, and leaves their values unread. */
export class Walk {
  readonly reader: ByteReader;
  readonly found = new Map<string, Stored[]>();
  readonly objects: string[] = [];
  readonly #bigEndian: boolean;
  #count = 0;

  constructor(reader: ByteReader, bigEndian: boolean) {
    this.reader = reader;
    this.#bigEndian = bigEndian;
  }

  /** Gives the position of its end, which it may not have reached. */
  async matrix(path: string, listed: boolean, depth: number): Promise<number> {
    if (depth > MAX_NESTING || ++this.#count > MAX_LEAVES) {
      throw badInput(`${path} is past the limit of ${MAX_NESTING} levels or ${MAX_LEAVES} parts.`);
    }
    const tag = await this.#tag();
    const end = this.reader.position + tag.bytes;
    if (tag.code !== MATRIX) throw this.#damaged(path);
    const type: NumberType = { kind: 'uint', bytes: 1, bigEndian: false };
    const empty = {
      shape: [0, 0],
      floats: true,
      text: false,
      position: end,
      bytes: 0,
      code: 0,
      type,
      listed,
    };
    if (tag.bytes === 0) return this.#add(path, empty, end);
    const [flags] = this.#words(await this.#element());
    const kind = flags & 0xff;
    if (kind === OBJECT) this.objects.push(path || (await this.#element()).toString('latin1'));
    if (kind > LAST_NUMERIC) return end;
    const shape = this.#words(await this.#element());
    const ownName = (await this.#element()).toString('latin1');
    const name = path || ownName;
    const size = sizeOf({ shape });
    if (kind === CELL || kind === STRUCT) {
      const members = kind === CELL ? [name] : (await this.#fields()).map((field) => `${name}/${field}`);
      for (let i = 0; i < size && members.length > 0; i++) {
        for (const member of members) {
          const memberEnd = await this.matrix(member, listed || kind === CELL || size > 1, depth + 1);
          if (memberEnd < this.reader.position || memberEnd > end) throw this.#damaged(member);
          await this.reader.skip(memberEnd - this.reader.position);
        }
      }
    } else if (name && (kind === CHAR || kind >= DOUBLE) && !(flags & COMPLEX)) {
      if (size === 0) return this.#add(name, { ...empty, position: this.reader.position }, end);
      const { code, bytes } = await this.#tag();
      const [stored, width] = TYPES[code] ?? [];
      const { position } = this.reader;
      if (!stored || !width || (bytes !== size * width && kind !== CHAR) || position + bytes > end)
        throw this.#damaged(name);
      const leaf = {
        shape,
        floats: kind === DOUBLE || kind === SINGLE,
        text: kind === CHAR,
        position,
        bytes,
        code,
        listed,
      };
      this.#add(name, { ...leaf, type: { kind: stored, bytes: width, bigEndian: this.#bigEndian } }, end);
    }
    return end;
  }

  #add(name: string, leaf: Stored, end: number): number {
    if (!this.found.get(name)?.push(leaf)) this.found.set(name, [leaf]);
    return end;
  }

  async #fields(): Promise<string[]> {
    const [width] = this.#words(await this.#element());
    const names = (await this.#element()).toString('latin1');
    return Array.from(
      { length: width > 0 ? names.length / width : 0 },
      (_, i) => names.slice(i * width, (i + 1) * width).split('\0')[0],
    );
  }

  /** An element of up to four bytes shares one word between its type and its length. */
  async #tag(): Promise<{ code: number; bytes: number }> {
    const [word] = this.#words(await this.reader.takeAll(4));
    if (word >>> 16) return { code: word & 0xffff, bytes: word >>> 16 };
    return { code: word, bytes: this.#words(await this.reader.takeAll(4))[0] };
  }

  async #element(): Promise<Buffer> {
    const { bytes } = await this.#tag();
    if (bytes > READ_BYTES) throw this.#damaged('');
    const body = await this.reader.takeAll(bytes);
    await this.reader.skip(-this.reader.position & 7);
    return body;
  }

  #words(bytes: Buffer): number[] {
    return Array.from(decodeNumbers(bytes, { kind: 'uint', bytes: 4, bigEndian: this.#bigEndian }));
  }

  #damaged(name: string): Error {
    return badInput(`${name || 'a variable'} is damaged. Copy or save the file again.`);
  }
}

/** The named arrays of a NumPy, MATLAB or HDF5 file, and the choice among them. */
import { findNamed, listOf } from '../choice.ts';
import type { Numbers } from '../number-types.ts';
import { badInput, type InputOptions, NotARecording } from '../recording.ts';

export interface StoredArray {
  readonly shape: readonly number[];
  /** Whether the first index runs fastest in storage. */
  readonly columnMajor: boolean;
  readonly floats: boolean;
  /** The values from `from` up to `to` in the order of storage, `count` at a time. */
  pieces(count: number, from?: number, to?: number): AsyncIterable<Numbers>;
  /** All values, if they are text. */
  texts?(): Promise<string[]>;
  /** The vectors one by one, if it is a list of vectors, as a MATLAB cell array can be. */
  vectors?(): AsyncIterable<Numbers>;
}

/** By path, with slashes. Each is opened only if it is needed, so that the others can be of any type. */
export type Variables = ReadonlyMap<string, () => Promise<StoredArray>>;

export interface Variable {
  name: string;
  array: StoredArray;
}

export const MAX_VARIABLES = 100_000;
export const MAX_NESTING = 32;
/** What describes a signal and is none. */
const COMPANION = /(^|\/)(t|times?|time_?s|time_?stamps?|load|labels?|pretrigger_samples)$/i;
const MIN_SIGNAL_VALUES = 32;

export function sizeOf({ shape }: Pick<StoredArray, 'shape'>): number {
  return shape.reduce((product, length) => product * length, 1);
}

/** Those that the user names, or `waveforms`, or the only one that can be a signal. */
export async function chooseSignals(variables: Variables, options: InputOptions): Promise<Variable[]> {
  const all = Array.from(variables, ([name, open]) => ({ name, open }));
  const named =
    options.variables?.map((name) => findNamed(all, name, '--variable')) ??
    all.filter(({ name }) =>
      variables.has('waveforms') ? name === 'waveforms' : name.endsWith('/waveforms'),
    );
  const signals: Variable[] = [];
  for (const { name, open } of new Set(named)) signals.push({ name, array: await open() });
  for (const { name, open } of named.length === 0 ? all : []) {
    const array = COMPANION.test(name) ? undefined : await open().catch(() => undefined);
    if (array && !array.texts && (array.vectors || sizeOf(array) >= MIN_SIGNAL_VALUES))
      signals.push({ name, array });
  }
  if (signals.length === 0) {
    throw new NotARecording(
      `it has no array named waveforms, and no other signal among: ${listOf(all)}. Name one with --variable.`,
    );
  }
  if (signals.length > 1 && !options.variables) {
    const shown = signals.map(({ name, array }) => ({ name: `${name} (${array.shape.join(' × ')})` }));
    throw badInput(`several arrays may be the signal. Choose with --variable from: ${listOf(shown)}.`);
  }
  return signals;
}

/** What is said about a signal: in its attributes, beside it, or further up. */
export class Companions {
  readonly #variables: Variables;
  readonly #names = new Map<string, string>();
  readonly #signal: string;

  constructor(variables: Variables, signal: string) {
    this.#variables = variables;
    this.#signal = signal;
    for (const name of variables.keys()) if (name !== signal) this.#names.set(name.toLowerCase(), name);
  }

  async find(...names: string[]): Promise<Variable | undefined> {
    for (const path = this.#signal.toLowerCase().split('/'); ; path.pop()) {
      const name = names.map((one) => this.#names.get([...path, one.toLowerCase()].join('/'))).find(Boolean);
      const array = await this.#variables.get(name ?? '/')?.();
      if (name && array) return { name, array };
      if (path.length === 0) return undefined;
    }
  }

  /** One value, which may be repeated for each record. */
  async single(name: string): Promise<number | undefined> {
    const variable = await this.find(name);
    const values = variable && new Set(Array.from(await numbersOf(variable)));
    if (values && values.size !== 1) throw badInput(`${name} must be one value, and has ${values.size}.`);
    return values && [...values][0];
  }

  /** One value per record, or one for all. */
  async numbers(name: string, count: number): Promise<((row: number) => number) | undefined> {
    const variable = await this.find(name);
    return variable && perRecord(variable, count, numbersOf);
  }

  async labels(count: number): Promise<((row: number) => string) | undefined> {
    const variable = await this.find('label');
    const textsOf = async (one: Variable): Promise<string[]> =>
      one.array.texts?.() ??
      Array.from(await numbersOf(one), (value) => (Number.isNaN(value) ? '' : `${value}`));
    return variable && perRecord(variable, count, textsOf);
  }
}

async function perRecord<T>(
  variable: Variable,
  count: number,
  read: (variable: Variable) => Promise<ArrayLike<T>>,
): Promise<(row: number) => T> {
  const size = sizeOf(variable.array);
  if (size !== count && size !== 1)
    throw badInput(`${variable.name} has ${size} values where ${count} are needed.`);
  const values = await read(variable);
  return (row) => values[size === 1 ? 0 : row];
}

/** Its first values, and by default all. */
export async function numbersOf({ name, array }: Variable, count = sizeOf(array)): Promise<Numbers> {
  if (array.texts || array.vectors) throw badInput(`${name} must be plain numbers.`);
  let values: Numbers = [];
  for await (const piece of array.pieces(count, 0, Math.min(count, sizeOf(array)))) values = piece;
  return values;
}

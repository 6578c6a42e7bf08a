/** Records as JSON and CSV show them: without their `bytes` fields, which are the bulk arrays. */
import avro from 'avsc';
import { avroType } from './avro-types.ts';
import type { AnyRecord } from './generated.ts';
import type { Kind } from './stream.ts';

type Fields = Record<string, unknown>;

export type WithoutBulk<T> = T extends readonly unknown[]
  ? T
  : T extends object
    ? { [K in keyof T as T[K] extends Buffer ? never : K]: WithoutBulk<T[K]> }
    : T;

/** A field that is shown. One that holds a record has parts. */
interface Shown {
  readonly name: string;
  readonly parts?: readonly Shown[];
}

const layouts = new Map<Kind, readonly Shown[]>();

export function withoutBulk<T extends AnyRecord>(record: T): WithoutBulk<T> {
  return pick(record, layoutOf(record.kind)) as WithoutBulk<T>;
}

/** The columns of a table of such records. A nested field is named by its path, as in `signal.format`. */
export function columnsOf(kind: Kind): string[] {
  const paths = ({ name, parts }: Shown): string[] =>
    parts ? parts.flatMap(paths).map((path) => `${name}.${path}`) : [name];
  return layoutOf(kind).flatMap(paths);
}

function pick(record: object, layout: readonly Shown[]): Fields {
  const picked: Fields = {};
  for (const { name, parts } of layout) {
    const value = (record as Fields)[name];
    picked[name] = parts && value ? pick(value, parts) : value;
  }
  return picked;
}

function layoutOf(kind: Kind): readonly Shown[] {
  const layout = layouts.get(kind) ?? shownFields(avroType(kind));
  layouts.set(kind, layout);
  return layout;
}

function shownFields({ fields }: avro.types.RecordType): Shown[] {
  return fields.flatMap(({ name, type }): Shown[] => {
    const held = type instanceof avro.types.UnwrappedUnionType ? type.types[1] : type;
    if (held.typeName === 'bytes') return [];
    return [held instanceof avro.types.RecordType ? { name, parts: shownFields(held) } : { name }];
  });
}

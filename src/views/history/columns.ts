/** Records as rows: the columns that a kind's schema gives, and the way from JSON lines into them. */
import avro from 'avsc';
import { avroType } from '../../records/avro-types.ts';
import type { Kind } from '../../records/stream.ts';
import { identifier, literal } from './database.ts';

/** SQL types by column name. */
export type Columns = Readonly<Record<string, string>>;

/** The type of a column that holds dates, which are ISO 8601 text in JSON. */
export const DATE = 'TIMESTAMPTZ';

const PRIMITIVES: Readonly<Record<string, string>> = {
  boolean: 'BOOLEAN',
  int: 'INTEGER',
  long: 'BIGINT',
  float: 'FLOAT',
  double: 'DOUBLE',
  string: 'VARCHAR',
  enum: 'VARCHAR',
};

/** Every field but the bulk arrays. */
export function columnsOfKind(kind: Kind): Columns {
  return columnsOfType(avroType(kind));
}

export function namesOf(columns: Columns): string {
  return Object.keys(columns).map(identifier).join(', ');
}

export function declarationOf(columns: Columns): string {
  return Object.entries(columns)
    .map(([name, type]) => `${identifier(name)} ${type}`)
    .join(', ');
}

/**
 * A query for the rows in parameter $1, which has a JSON object on each line. `line` counts them from 1.
 * DuckDB parses these on its own threads, which leaves the main one free.
 */
export function rowsFromLines(columns: Columns): string {
  return `SELECT fields.*, line FROM (
    SELECT from_json(text, ${literal(JSON.stringify(columns))}) AS fields, line
    FROM unnest(string_split($1, chr(10))) WITH ORDINALITY AS lines (text, line))`;
}

function columnsOfType({ fields }: avro.types.RecordType): Columns {
  const kept = fields.filter(({ type }) => withoutNull(type).typeName !== 'bytes');
  return Object.fromEntries(kept.map(({ name, type }) => [name, sqlTypeOf(type)]));
}

function sqlTypeOf(nullable: avro.Type): string {
  const type = withoutNull(nullable);
  if (type instanceof avro.types.RecordType) return `STRUCT(${declarationOf(columnsOfType(type))})`;
  if (type instanceof avro.types.ArrayType) return `${sqlTypeOf(type.itemsType)}[]`;
  if (type instanceof avro.types.MapType) return `MAP(VARCHAR, ${sqlTypeOf(type.valuesType as avro.Type)})`;
  return PRIMITIVES[type.typeName];
}

function withoutNull(type: avro.Type): avro.Type {
  return type instanceof avro.types.UnwrappedUnionType ? type.types[1] : type;
}

/** Describes records to OpenAPI from their Avro schemas, so that a new kind or field needs no code here. */
import avro from 'avsc';
import { z } from 'zod';
import { avroType } from '../../../records/avro-types.ts';
import type { DataKind, RecordOf } from '../../../records/stream.ts';
import type { WithoutBulk } from '../../../records/without-bulk.ts';

const PRIMITIVES: Readonly<Record<string, z.ZodType>> = {
  boolean: z.boolean(),
  int: z.int32(),
  long: z.int(),
  float: z.number(),
  double: z.number(),
  string: z.string(),
};

export function recordSchema<K extends DataKind>(kind: K): z.ZodType<WithoutBulk<RecordOf<K>>> {
  return schemaOf(avroType(kind)) as z.ZodType<WithoutBulk<RecordOf<K>>>;
}

function schemaOf(type: avro.Type): z.ZodType {
  if (type instanceof avro.types.UnwrappedUnionType) return schemaOf(type.types[1]).nullable();
  if (type instanceof avro.types.ArrayType) return z.array(schemaOf(type.itemsType));
  if (type instanceof avro.types.MapType) return z.record(z.string(), schemaOf(type.valuesType as avro.Type));
  if (type instanceof avro.types.EnumType) return z.enum(type.symbols);
  if (type instanceof avro.types.RecordType) return objectOf(type);
  return PRIMITIVES[type.typeName];
}

function objectOf({ doc = '', fields }: avro.types.RecordType): z.ZodType {
  const shown = fields.filter(({ type }) => type.typeName !== 'bytes');
  const shape = shown.map((field) => [
    field.name,
    schemaOf(field.type).describe((field as { doc?: string }).doc ?? ''),
  ]);
  return z.object(Object.fromEntries(shape)).describe(doc);
}

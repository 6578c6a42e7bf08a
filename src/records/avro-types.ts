import { readdirSync, readFileSync } from 'node:fs';
import avro from 'avsc';
import { packageFile } from '../package-files.ts';
import type { Kind } from './stream.ts';

type RecordType = avro.types.RecordType;

/** The Avro type of each kind of record, from the files in schemas/. */
export const avroTypes: ReadonlyMap<Kind, RecordType> = loadTypes(packageFile('schemas'));

export function avroType(kind: Kind): RecordType {
  const type = avroTypes.get(kind);
  if (!type) throw new TypeError(`no schema has the kind ${kind}`);
  return type;
}

function loadTypes(folder: string): Map<Kind, RecordType> {
  const schemas = readdirSync(folder)
    .filter((file) => file.endsWith('.avsc'))
    .map((file): avro.schema.RecordType => JSON.parse(readFileSync(`${folder}/${file}`, 'utf8')));
  const isMessage = (schema: avro.schema.RecordType): boolean => schema.fields[0].name === 'kind';
  const registry: Record<string, avro.Type> = {};
  const parse = (schema: avro.schema.RecordType): RecordType =>
    avro.Type.forSchema(schema, { registry, omitRecordMethods: true }) as RecordType;

  // Messages refer to the shared parts by name, so those come first.
  schemas.filter((schema) => !isMessage(schema)).forEach(parse);
  const messages = schemas.filter(isMessage).map(parse);
  return new Map(
    messages.map((type) => [(type.fields[0].type as avro.types.EnumType).symbols[0] as Kind, type]),
  );
}

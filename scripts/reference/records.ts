import avro from 'avsc';
import { avroTypes } from '../../src/records/avro-types.ts';
import { code, table } from './markdown.ts';

const { ArrayType, EnumType, MapType, RecordType, UnwrappedUnionType } = avro.types;

export function recordsPage(): string[] {
  // Describing a field can add the record that it holds, which the loop then reaches too.
  const records = new Set(avroTypes.values());
  const describe = (type: avro.Type): string => {
    if (type instanceof EnumType) return type.symbols.map(code).join(', ');
    if (type instanceof ArrayType) return `list of ${describe(type.itemsType)}`;
    if (type instanceof MapType) return `map of ${describe(type.valuesType as avro.Type)}`;
    if (type instanceof UnwrappedUnionType) return type.types.toReversed().map(describe).join(' or ');
    if (!(type instanceof RecordType)) return type.typeName;
    records.add(type);
    return `[${nameOf(type)}](#${nameOf(type).toLowerCase()})`;
  };
  const blocks = [
    '# Records',
    'The Avro schemas are in `schemas/`. JSON lines and CSV leave out the `bytes` fields.',
  ];
  for (const record of records) {
    const rows = record.fields.map(({ name, type, doc }) => [code(name), describe(type), doc]);
    blocks.push(`## ${nameOf(record)}`, record.doc, table(['Field', 'Type', 'Meaning'], rows));
  }
  return blocks;
}

function nameOf(type: avro.Type): string {
  return type.name.replace('crackle.', '');
}

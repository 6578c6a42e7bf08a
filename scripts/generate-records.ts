/** Writes the TypeScript type of every Avro schema, so that each record has one definition. */
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';

type Field = { name: string; doc: string; type: Schema };
type Schema =
  | string
  | Schema[]
  | { type: 'record'; name: string; doc: string; fields: Field[] }
  | { type: 'enum'; name: string; symbols: string[] }
  | { type: 'array'; items: Schema }
  | { type: 'map'; values: Schema };

const PRIMITIVES: Record<string, string> = {
  int: 'number',
  long: 'number',
  float: 'number',
  double: 'number',
  bytes: 'Buffer',
};

const declarations: string[] = [];

function typeOf(schema: Schema): string {
  if (typeof schema === 'string') return PRIMITIVES[schema] ?? schema;
  if (Array.isArray(schema)) return schema.map(typeOf).join(' | ');
  if (schema.type === 'array') return `Array<${typeOf(schema.items)}>`;
  if (schema.type === 'map') return `Record<string, ${typeOf(schema.values)}>`;
  if (schema.type === 'enum') {
    declarations.push(`export type ${schema.name} = '${schema.symbols.join("' | '")}';`);
  } else {
    const fields = schema.fields.map(({ name, doc, type }) => `  /** ${doc} */\n  ${name}: ${typeOf(type)};`);
    declarations.push(`/** ${schema.doc} */\nexport interface ${schema.name} {\n${fields.join('\n')}\n}`);
  }
  return schema.name;
}

export function generateRecords(): void {
  const schemas = readdirSync('schemas')
    .filter((file) => file.endsWith('.avsc'))
    .map((file): Schema & { name: string; fields: Field[] } =>
      JSON.parse(readFileSync(`schemas/${file}`, 'utf8')),
    );
  for (const schema of schemas) typeOf(schema);
  const messages = schemas.filter(({ fields }) => fields[0].name === 'kind').map(({ name }) => name);
  const lines = [
    '// Generated from schemas/ by scripts/generate-records.ts.',
    ...declarations,
    `/** Whatever can be the value of a Kafka message. */\nexport type AnyRecord = ${messages.join(' | ')};`,
  ];
  writeFileSync('src/records/generated.ts', `${lines.join('\n\n')}\n`);
}

import { z } from 'zod';
import { builtInOperators } from '../../src/operators/registry.ts';
import { KINDS } from '../../src/records/kinds.ts';
import { operatorEntry, topologyFile } from '../../src/runtime/topology-file.ts';
import { code, table } from './markdown.ts';

type Schema = z.core.JSONSchema.JSONSchema;

export function settingsPage(): string[] {
  return [
    '# Settings',
    'Every key of a [topology file](../topologies.md).',
    '## Top level',
    ...tables(topologyFile),
    '## Every operator',
    ...tables(operatorEntry),
    ...Object.entries(builtInOperators).flatMap(([name, { description, reads, writes, settings }]) => {
      const input =
        typeof reads === 'string' ? code(KINDS[reads].topic) : 'the topic that its settings call for';
      return [
        `## ${name}`,
        `${description} Reads ${input}, writes ${code(KINDS[writes].topic)}.`,
        ...tables(settings),
      ];
    }),
  ];
}

/** One table, or with a choice of variants one for what they share and one for each. */
function tables(settings: z.ZodType): string[] {
  const schema = z.toJSONSchema(settings, { io: 'input', unrepresentable: 'any' });
  const variants = schema.oneOf ?? schema.anyOf ?? [schema];
  const rows = variants.map((variant) => rowsOf(variant, ''));
  const isShared = (row: string[]): boolean =>
    rows.every((own) => own.some((other) => `${other}` === `${row}`));
  return [rows[0].filter(isShared), ...rows.map((own) => own.filter((row) => !isShared(row)))]
    .filter((own) => own.length > 0)
    .map((own) => table(['Key', 'Values', 'Default', 'Meaning'], own));
}

function rowsOf({ properties = {}, required = [] }: Schema, prefix: string): string[][] {
  return (Object.entries(properties) as [string, Schema][]).flatMap(([key, schema]) => {
    const path = prefix + key;
    const parts = [...rowsOf(schema, `${path}.`), ...rowsOf((schema.items ?? {}) as Schema, `${path}[].`)];
    const shown = schema.default === undefined || parts.length > 0 ? '' : code(schema.default);
    const row = [
      code(path),
      valuesOf(schema),
      required.includes(key) ? 'required' : shown,
      schema.description ?? '',
    ];
    return [row, ...parts];
  });
}

function valuesOf(schema: Schema): string {
  const choices = schema.enum ?? (schema.const === undefined ? undefined : [schema.const]);
  if (choices) return choices.map(code).join(', ');
  if (schema.anyOf) return schema.anyOf.map(valuesOf).join(' or ');
  return { object: 'map', array: 'list', string: 'text' }[schema.type as string] ?? schema.type ?? '';
}

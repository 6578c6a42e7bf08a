/** What an export writes, described once for every format. */
import avro from 'avsc';
import { isoTimeOf } from '../../records/event-time.ts';
import type { AnyRecord } from '../../records/generated.ts';
import type { Kind } from '../../records/stream.ts';
import { layoutOfKind, type RowLayout } from '../../storage/record-files.ts';
import { type Columns, columnsOfKind, DATE } from '../history/columns.ts';

export type Fields = Record<string, unknown>;

export interface Table<Row> {
  /** For JSON lines, CSV and Avro. */
  readonly layout: RowLayout<Row>;
  /** For Parquet and .xlsx, which have a type for dates. */
  readonly types: Columns;
  /** Those columns, with each nested field named by its path. */
  readonly paths: readonly string[];
  typed(row: Row): Fields;
}

const AVRO_TYPES: Columns = { BOOLEAN: 'boolean', INTEGER: 'int', BIGINT: 'long', DOUBLE: 'double' };

/** Each time in microseconds, such as `timeUs` or `raisedUs`, gets a date before it: `time` or `raised`. */
export function tableOfKind(kind: Kind): Table<AnyRecord> {
  const layout = layoutOfKind(kind);
  const own = columnsOfKind(kind);
  const times = Object.keys(own).filter((name) => name.endsWith('Us') && own[name] === 'BIGINT');
  const dateOf = (name: string): string => name.slice(0, -'Us'.length);
  const withDates = (names: readonly string[]): string[] =>
    names.flatMap((name) => (times.includes(name) ? [dateOf(name), name] : name));
  return {
    layout,
    types: Object.fromEntries(withDates(Object.keys(own)).map((name) => [name, own[name] ?? DATE])),
    paths: withDates(layout.columns),
    typed(record) {
      const fields = layout.shown(record) as Fields;
      for (const name of times) fields[dateOf(name)] = isoTimeOf((fields[name] as number | null) ?? 0);
      return fields;
    },
  };
}

/** For rows that are flat, and have these columns in this order. */
export function flatTable(name: string, types: Columns): Table<Fields> {
  const columns = Object.keys(types);
  const fields = columns.map((column) => ({
    // Avro takes only ASCII in a name.
    name: column.replace(/\W/g, (letter) => `u${letter.charCodeAt(0).toString(16)}`),
    type: ['null', AVRO_TYPES[types[column]] ?? 'string'],
  }));
  const layout: RowLayout<Fields> = {
    columns,
    shown: (row) => row,
    avro: avro.Type.forSchema({ type: 'record', name, namespace: 'crackle', fields }),
    whole: (row) => Object.fromEntries(fields.map((field, i) => [field.name, row[columns[i]]])),
  };
  return { layout, types, paths: columns, typed: layout.shown as Table<Fields>['typed'] };
}

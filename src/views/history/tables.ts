/** The history's tables: one for each kind of result, named as its topic, and two for the levels of continuous signals. */
import { avroType } from '../../records/avro-types.ts';
import { KINDS, RESULT_KINDS } from '../../records/kinds.ts';
import type { DataKind } from '../../records/stream.ts';
import { type Columns, columnsOfKind, declarationOf, rowsFromLines } from './columns.ts';
import { type Database, identifier, type Run } from './database.ts';

/** Event keys lie evenly between 0 and this. */
export const KEY_RANGE = 2 ** 52;

/** One of DuckDB's row groups, which it then writes whole. */
const PIECE_ROWS = 122_880;

/** Numbers in place of names, which are quick to compare and to skip by. Like the names, they never change. */
const MACROS = `
  CREATE OR REPLACE MACRO keyOf(name) AS ('0x' || left(md5(name), 13))::BIGINT;
  CREATE OR REPLACE MACRO sensorIdOf(asset, sensor) AS keyOf(concat(strlen(asset), ':', asset, sensor));`;

export const LEVELS = ['rmsDb', 'noiseFloorDb', 'detectionLevelDb', 'detectionThresholdDb'] as const;
const ORIGIN = { asset: 'VARCHAR', sensor: 'VARCHAR', runId: 'VARCHAR', timeUs: 'BIGINT' };

export class Table {
  readonly name: string;
  /** What a line of JSON brings. The table adds `sensorId`, `eventKey`, `seq` and `sorted`. */
  readonly #given: Columns;
  readonly #defaults: Readonly<Record<string, unknown>>;

  constructor(name: string, given: Columns, defaults: Readonly<Record<string, unknown>> = {}) {
    this.name = name;
    this.#given = given;
    this.#defaults = defaults;
  }

  /** Also adds the fields that a schema has gained since the table was made, with their defaults. */
  async create(run: Run, existing: readonly string[]): Promise<void> {
    const table = identifier(this.name);
    const columns = {
      sensorId: 'BIGINT',
      eventKey: 'BIGINT',
      seq: 'BIGINT',
      sorted: 'TINYINT',
      ...this.#given,
    };
    if (existing.length === 0) return void (await run(`CREATE TABLE ${table} (${declarationOf(columns)})`));
    for (const [name, type] of Object.entries(columns).filter(([name]) => !existing.includes(name))) {
      await run(`ALTER TABLE ${table} ADD COLUMN ${declarationOf({ [name]: type })}`);
      if ((this.#defaults[name] ?? null) !== null)
        await run(`UPDATE ${table} SET ${identifier(name)} = $1::JSON`, [
          JSON.stringify(this.#defaults[name]),
        ]);
    }
  }

  /** `seq` goes on from `before`, the number of rows that the table has ever been given. */
  insert(run: Run, lines: readonly string[], before: number): Promise<unknown> {
    const { sensor, eventId } = this.#given;
    return run(
      `INSERT INTO ${identifier(this.name)} BY NAME
       SELECT * EXCLUDE (line), ${before} + line AS seq, 0 AS sorted,
         sensorIdOf(asset, ${sensor ? 'sensor' : 'NULL'}) AS sensorId, keyOf(${eventId ? 'eventId' : 'NULL'}) AS eventKey
       FROM (${rowsFromLines(this.#given)})`,
      [lines.join('\n')],
    );
  }

  /**
   * Rows come with all sensors mixed. Once each sensor's lie together, a query for one reads little else.
   * A pass takes all the rows that only lower passes have sorted.
   */
  async sort(database: Database, pass: number, stop: AbortSignal): Promise<void> {
    const table = identifier(this.name);
    // A piece at a time, as a million wide rows would not fit in memory. A stop between two loses nothing.
    const ends = await database.rows<{ sensorId: number; seq: number }>(
      `SELECT sensorId, seq FROM ${table} WHERE sorted < ${pass}
       QUALIFY row_number() OVER (ORDER BY sensorId, seq) % ${PIECE_ROWS} = 0 ORDER BY ALL`,
    );
    const pieces = ends.map(
      ({ sensorId, seq }) => `sensorId <= ${sensorId} AND (sensorId < ${sensorId} OR seq <= ${seq})`,
    );
    for (const piece of [...pieces, 'true']) {
      if (stop.aborted) return;
      const rows = `FROM ${table} WHERE sorted < ${pass} AND ${piece}`;
      await database.transaction((run) =>
        run(
          `INSERT INTO ${table} SELECT * REPLACE (${pass} AS sorted) ${rows} ORDER BY sensorId, seq; DELETE ${rows}`,
        ),
      );
    }
  }
}

const LEVEL_COLUMNS = { ...ORIGIN, ...Object.fromEntries(LEVELS.map((name) => [name, 'FLOAT'])) };

/** A row holds the levels of the second before its time. */
export const LEVELS_TABLE = new Table('levels', LEVEL_COLUMNS);
/** A row holds the highest levels of that many `seconds`, a minute at most. */
export const OLD_LEVELS_TABLE = new Table('old_levels', { ...LEVEL_COLUMNS, seconds: 'INTEGER' });

/** Where each stored waveform lies. */
export const WAVEFORM_TABLE = new Table('waveform_index', {
  ...ORIGIN,
  eventId: 'VARCHAR',
  loudestDb: 'FLOAT',
  segment: 'INTEGER',
  start: 'BIGINT',
  length: 'INTEGER',
});

export const RESULT_TABLES: ReadonlyMap<string, Table> = new Map(
  RESULT_KINDS.map((kind) => [KINDS[kind].topic, tableOf(kind)]),
);

function tableOf(kind: DataKind): Table {
  // The height of an event's spectrum is plotted for every event, also where the spectrum is not kept.
  const columns = { ...columnsOfKind(kind), ...(kind === 'event' && { magnitudeDb: 'FLOAT' }) };
  const defaults = avroType(kind).fields.map((field) => [field.name, field.defaultValue()]);
  return new Table(KINDS[kind].topic, columns, Object.fromEntries(defaults));
}

export async function createTables(run: Run, columnsByTable: ReadonlyMap<string, string[]>): Promise<void> {
  await run(MACROS);
  for (const table of [...RESULT_TABLES.values(), LEVELS_TABLE, OLD_LEVELS_TABLE, WAVEFORM_TABLE])
    await table.create(run, columnsByTable.get(table.name) ?? []);
}

/** Keeps each minute's highest levels in place of its seconds', in the rows up to this `seq`. */
export function thinLevels(run: Run, upToSeq: number): Promise<unknown> {
  const old = `seq <= ${upToSeq}`;
  return run(
    `INSERT INTO old_levels BY NAME
     SELECT sensorId, asset, sensor, runId, max(timeUs) AS timeUs, max(seq) AS seq, 0 AS sorted,
       (max(timeUs) - min(timeUs)) // 1000000 + 1 AS seconds, ${LEVELS.map((name) => `max(${name}) AS ${name}`).join(', ')}
     FROM levels WHERE ${old} GROUP BY sensorId, asset, sensor, runId, (timeUs - 1) // 60000000;
     DELETE FROM levels WHERE ${old}`,
  );
}

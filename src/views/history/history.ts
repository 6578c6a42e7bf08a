/** Every event and result, in a database. Rows and the log's position are committed together, so none is lost or doubled. */
import { existsSync } from 'node:fs';
import { cp, mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { CrackleError, messageOf } from '../../errors.ts';
import type { AnyRecord } from '../../records/generated.ts';
import { isInOwnTopic } from '../../records/kinds.ts';
import { isSelected, type Selection } from '../../records/selection.ts';
import { isMarker } from '../../records/stream.ts';
import type { Batch, Offsets, View } from '../log/log.ts';
import { Database, literal, type Params } from './database.ts';
import { Pending } from './pending.ts';
import { CREATE_RUNS } from './runs.ts';
import {
  createTables,
  LEVELS_TABLE,
  OLD_LEVELS_TABLE,
  RESULT_TABLES,
  type Table,
  thinLevels,
  WAVEFORM_TABLE,
} from './tables.ts';
import { Waveforms } from './waveforms.ts';

const FORMAT_VERSION = 1;
export const DATABASE_FILE = 'history.duckdb';
const WAVEFORM_FOLDER = 'waveforms';
export const HISTORY_FILES = [DATABASE_FILE, `${DATABASE_FILE}.wal`, WAVEFORM_FOLDER];
/** Copying the database would end this process's lock on it, so the lock is a database of its own. */
const LOCK_FILE = 'lock.duckdb';

const COMMIT_MS = 700;
/** A table's new rows are sorted whenever it has got the first number, and again together at the second. */
export const SORT_ROWS = [125_000, 1_000_000];
/** So many levels stay by the second, and older ones by the minute. */
export const FINE_LEVELS = 10_000_000;

export interface HistoryOptions {
  /** The budget of disk for waveforms. With 0 none is stored, and without one all are. */
  readonly waveformBytes?: number;
  /** Events and their results outside it are left out. */
  readonly only?: Selection;
  readonly sortRows?: readonly number[];
  readonly fineLevels?: number;
}

/** Which topics the history has read, and how far. */
export interface Position {
  readonly namespace: string;
  /** Kafka's id of the `events` topic. A topic that is made anew has another, and its offsets start again. */
  readonly topicId: string;
  readonly offsets: Offsets;
}

/** Where those who query get a history that is being written. */
export interface HistorySource {
  /** `isWhole` is false while it is catching up with the topics. Rejects while it cannot be opened. */
  ready(): Promise<{ history: History; isWhole: boolean }>;
}

export class HistoryInUse extends CrackleError {
  constructor(message: string) {
    super('usage', message);
  }
}

interface Saved {
  readonly formatVersion: number;
  readonly position: (Omit<Position, 'offsets'> & { offsets: [string, number][] }) | null;
  /** Records of the `events` topic so far, markers too. */
  readonly heard: number;
  /** Rows by table so far. */
  readonly rows: Record<string, number>;
}

export class History implements View {
  /** Alarms come first, so that the waveforms behind them are kept when a history is built. */
  readonly topics = [...new Set(['alarms', ...RESULT_TABLES.keys()])];
  readonly waveforms: Waveforms;
  /** Null for a history that has read no Kafka. A change is saved with the next commit. */
  position: Position | null;
  readonly #folder: string;
  readonly #database: Database;
  readonly #lock: Database;
  readonly #options: HistoryOptions;
  readonly #rows: Saved['rows'];
  readonly #failure = new AbortController();
  readonly #closing = new AbortController();
  #heard: number;
  #pending = new Pending();
  #timer?: NodeJS.Timeout;
  /** Once a write has failed, all later ones do, so that the position never passes what is missing. */
  #writing: Promise<void> = Promise.resolve();

  /** Makes the history if the folder has none. */
  static async open(folder: string, options: HistoryOptions = {}): Promise<History> {
    await mkdir(folder, { recursive: true, mode: 0o700 });
    await using opened = new AsyncDisposableStack();
    const lock = opened.adopt(await lockFolder(folder), (one) => one.close());
    const database = opened.adopt(await Database.open(join(folder, DATABASE_FILE)), (one) => one.close());
    const saved = await prepare(database, folder);
    const budget = options.waveformBytes ?? Number.POSITIVE_INFINITY;
    const waveforms = await Waveforms.open(join(folder, WAVEFORM_FOLDER), database, budget);
    opened.move();
    return new History({ folder, database, lock, waveforms, options }, saved);
  }

  private constructor(
    parts: {
      folder: string;
      database: Database;
      lock: Database;
      waveforms: Waveforms;
      options: HistoryOptions;
    },
    { position, heard, rows }: Saved,
  ) {
    this.#folder = parts.folder;
    this.#database = parts.database;
    this.#lock = parts.lock;
    this.waveforms = parts.waveforms;
    this.#options = parts.options;
    this.position = position && { ...position, offsets: new Map(position.offsets) };
    this.#heard = heard;
    this.#rows = rows;
  }

  /** Aborts when a write fails. The history must then be opened anew. */
  get failure(): AbortSignal {
    return this.#failure.signal;
  }

  /** Queries see the batch within a second, or after `commit`. */
  async apply({ topic, records, next }: Batch): Promise<void> {
    this.failure.throwIfAborted();
    for (const record of records) this.#add(topic, record);
    if (next) this.position?.offsets.set(next.place, next.offset);
    this.#timer ??= setTimeout(() => this.#commitWhenFree(), COMMIT_MS).unref();
    if (this.#pending.isFull) await this.#commitWhenFree();
    this.failure.throwIfAborted();
  }

  commit(): Promise<void> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const pending = this.#pending;
    this.#pending = new Pending();
    const position = this.position && { ...this.position, offsets: [...this.position.offsets] };
    const state = { formatVersion: FORMAT_VERSION, position, heard: this.#heard };
    return this.#inTurn(() => this.#write(pending, state));
  }

  rows<Row>(sql: string, params?: Params): Promise<Row[]> {
    return this.#database.rows(sql, params);
  }

  /** A condition for the rows of any table that a selection holds. */
  where({ assets, sensors, fromUs, toUs }: Selection): string {
    const among = (values: readonly string[]): string => `IN (${values.join(', ') || 'NULL'})`;
    const ids = assets?.flatMap(
      (asset) => sensors?.map((one) => `sensorIdOf(${literal(asset)}, ${literal(one)})`) ?? [],
    );
    const conditions = [
      assets && sensors && `sensorId ${among(ids ?? [])}`,
      assets && !sensors && `asset ${among(assets.map(literal))}`,
      sensors && !assets && `sensor ${among(sensors.map(literal))}`,
      fromUs !== undefined && `timeUs >= ${BigInt(Math.ceil(fromUs))}`,
      toUs !== undefined && `timeUs < ${BigInt(Math.ceil(toUs))}`,
    ];
    return conditions.filter(Boolean).join(' AND ') || 'true';
  }

  /** Writes a copy that is whole in itself, while nothing is added. A failure of the copy leaves the history well. */
  async copyTo(folder: string): Promise<void> {
    const copy = async (): Promise<void> => {
      for (const name of HISTORY_FILES.filter((one) => existsSync(join(this.#folder, one))))
        await cp(join(this.#folder, name), join(folder, name), { recursive: true });
    };
    const copied = this.commit().then(copy);
    this.#inTurn(() => copied.catch(() => {}));
    await copied;
  }

  /** Commits what is left, unless a write has failed. */
  async close(): Promise<void> {
    this.#closing.abort();
    await this.commit().catch(() => {});
    await this.#database.close();
    await this.#lock.close();
  }

  #add(topic: string, record: AnyRecord): void {
    const { only = {}, waveformBytes } = this.#options;
    if (topic === 'events' && (record.kind === 'event' || isMarker(record))) {
      this.#pending.runs.add(record, ++this.#heard);
      if (!isSelected(record, only)) return;
      if (record.kind === 'event') this.#pending.addEvent(record, waveformBytes !== 0);
      if (record.kind === 'progress') this.#pending.addLevels(record);
    } else if (isInOwnTopic(record, topic)) {
      // What stood at the start of a selection may have been written long before. A location is of several events.
      const isOfOneEvent = 'eventId' in record && record.kind !== 'location';
      if (isSelected(record, isOfOneEvent ? only : { assets: only.assets })) this.#pending.addResult(record);
    }
  }

  /** One commit is written while the next one fills. */
  async #commitWhenFree(): Promise<void> {
    await this.#writing.catch(() => {});
    if (this.#timer) this.commit();
  }

  #inTurn(work: () => Promise<void>): Promise<void> {
    this.#writing = this.#writing.then(work);
    this.#writing.catch((error) => this.#failure.abort(error));
    return this.#writing;
  }

  async #write(pending: Pending, state: Omit<Saved, 'rows'>): Promise<void> {
    const { runs, waveforms } = pending;
    const lines = pending.takeLines();
    const { sortRows = SORT_ROWS, fineLevels = FINE_LEVELS } = this.#options;
    // The files are written while the rows are, and both are safe before the commit.
    const { places, written } = this.waveforms.append(waveforms.map(({ encoded }) => encoded));
    const index = waveforms.map(({ about }, at) => JSON.stringify({ ...about, ...places[at] }));
    if (index.length > 0) lines.set(WAVEFORM_TABLE, index);
    const due = new Map<Table, number>();
    await this.#database.transaction(async (run) => {
      for (const [table, own] of lines) {
        const before = this.#rows[table.name] ?? 0;
        await table.insert(run, own, before);
        this.#rows[table.name] = before + own.length;
        const pass = 1 + sortRows.findLastIndex((rows) => (before % rows) + own.length >= rows);
        if (pass > 0 && table !== WAVEFORM_TABLE) due.set(table, pass);
      }
      await runs.write(run);
      await run('UPDATE saved SET json = $1', [JSON.stringify({ ...state, rows: this.#rows })]);
      await written;
    });
    for (const [table, pass] of due) await table.sort(this.#database, pass, this.#closing.signal);
    if (due.get(LEVELS_TABLE) === sortRows.length) await this.#thinLevels(fineLevels, sortRows);
    await this.waveforms.keepToBudget();
  }

  /** Old levels come in bulk, and are sorted whenever they have grown by the rows of a pass. */
  async #thinLevels(fineLevels: number, sortRows: readonly number[]): Promise<void> {
    await this.#database.transaction((run) => thinLevels(run, this.#rows.levels - fineLevels));
    const waiting = await this.rows<{ rows: number }>(
      sortRows
        .map((_, below) => `SELECT count(*) AS rows FROM old_levels WHERE sorted <= ${below}`)
        .join(' UNION ALL '),
    );
    const pass = 1 + sortRows.findLastIndex((rows, at) => waiting[at].rows >= rows);
    if (pass > 0) await OLD_LEVELS_TABLE.sort(this.#database, pass, this.#closing.signal);
  }
}

function lockFolder(folder: string): Promise<Database> {
  return Database.open(join(folder, LOCK_FILE)).catch((cause: unknown) => {
    if (!messageOf(cause).includes('Could not set lock')) throw cause;
    throw new HistoryInUse(`Another gateway is using ${folder}. Stop it, or choose another --data.`);
  });
}

async function prepare(database: Database, folder: string): Promise<Saved> {
  const tables = await database.rows<{ name: string; columns: string[] }>(
    'SELECT table_name AS name, list(column_name) AS columns FROM information_schema.columns GROUP BY ALL',
  );
  const fresh: Saved = { formatVersion: FORMAT_VERSION, position: null, heard: 0, rows: {} };
  const [stored] = tables.length > 0 ? await database.rows<{ json: string }>('FROM saved') : [];
  const saved: Saved = stored ? JSON.parse(stored.json) : fresh;
  if (saved.formatVersion > FORMAT_VERSION)
    throw new CrackleError('input', `The history in ${folder} is from a later Crackle. Upgrade this one.`);
  await database.transaction(async (run) => {
    if (!stored) await run('CREATE TABLE saved AS SELECT $1::VARCHAR AS json', [JSON.stringify(fresh)]);
    await run(CREATE_RUNS);
    await createTables(run, new Map(tables.map(({ name, columns }) => [name, columns])));
  });
  return saved;
}

/** DuckDB as Crackle uses it: in bounded memory, with no network, and loaded only when one is opened. */
import type { DuckDBConnection, DuckDBInstance } from '@duckdb/node-api';

const SETTINGS = {
  autoinstall_known_extensions: 'false',
  autoload_known_extensions: 'false',
  memory_limit: '128MB',
  // Blocks are reused, and not asked of the system again for each read.
  block_allocator_memory: '128MB',
  checkpoint_threshold: '32MB',
  // A block is read whole, and one sensor has only a short stretch of each column.
  default_block_size: '65536',
  // Scanning a table twice is quicker than holding its rows.
  disabled_optimizers: 'common_subplan',
  // Each thread needs memory of its own to sort in.
  threads: '2',
  write_buffer_row_group_count: '1',
  async_threads: '0',
  allocator_flush_threshold: '8MB',
  allocator_bulk_deallocation_flush_threshold: '16MB',
};

export type Params = readonly (string | number)[];
export type Run = (sql: string, params?: Params) => Promise<unknown>;

export class Database {
  readonly #instance: DuckDBInstance;
  readonly #writer: DuckDBConnection;
  readonly #reader: DuckDBConnection;
  #reading: Promise<unknown> = Promise.resolve();

  /** One process at a time can have a file open. */
  static async open(path: string): Promise<Database> {
    const { DuckDBInstance } = await import('@duckdb/node-api');
    const instance = await DuckDBInstance.create(':memory:', { ...SETTINGS, temp_directory: `${path}.tmp` });
    const [writer, reader] = [await instance.connect(), await instance.connect()];
    const database = new Database(instance, writer, reader);
    try {
      await writer.run(`ATTACH ${literal(path)} AS file; USE file`);
      await reader.run('USE file');
      return database;
    } catch (error) {
      await database.close();
      throw error;
    }
  }

  private constructor(instance: DuckDBInstance, writer: DuckDBConnection, reader: DuckDBConnection) {
    this.#instance = instance;
    this.#writer = writer;
    this.#reader = reader;
  }

  /**
   * The rows of a query, as plain JSON. Queries take turns, as each holds one of Node's four pool threads, which
   * Kafka's client needs too.
   */
  rows<Row>(sql: string, params?: Params): Promise<Row[]> {
    const rows = this.#reading.then(async () => {
      const result = await this.#reader.runAndReadAll(
        `SELECT to_json(answer) FROM (${sql}) answer`,
        params && [...params],
      );
      return result.getRows().map(([json]): Row => JSON.parse(json as string));
    });
    this.#reading = rows.catch(() => {});
    return rows;
  }

  /** All of it or nothing. One at a time. */
  async transaction(work: (run: Run) => Promise<unknown>): Promise<void> {
    await this.#writer.run('BEGIN');
    try {
      await work((sql, params) => this.#writer.run(sql, params && [...params]));
    } catch (error) {
      // After a fault of the disk this fails too, and would hide the cause.
      await this.#writer.run('ROLLBACK').catch(() => {});
      throw error;
    }
    await this.#writer.run('COMMIT');
  }

  async close(): Promise<void> {
    await this.#reading;
    this.#reader.closeSync();
    this.#writer.closeSync();
    this.#instance.closeSync();
  }
}

/** Any text as a constant of SQL, which cannot hold a NUL itself. */
export function literal(text: string): string {
  const parts = text.split('\0').map((part) => `'${part.replaceAll("'", "''")}'`);
  return parts.length > 1 ? `concat_ws(chr(0), ${parts.join(', ')})` : parts[0];
}

export function identifier(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

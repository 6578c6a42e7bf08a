import { existsSync, mkdtempSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import sqlite, { type Database, type JSValue, type Statement } from 'node-sqlite3-wasm';
import { bytesAt } from '../file-window.ts';
import { badInput } from '../recording.ts';

/** An SQLite file, open for reading. Nothing is written to it or beside it. */
export class SqliteFile {
  readonly #database: Database;
  readonly #statements: Statement[] = [];
  readonly #removeLinks: () => void;

  /** The library locks by making a folder beside the name that it opens, so it is given a link of its own. */
  constructor(path: string) {
    checkWhole(path);
    const folder = mkdtempSync(join(tmpdir(), 'crackle-sqlite-'));
    this.#removeLinks = () => rmSync(folder, { recursive: true, force: true });
    process.once('exit', this.#removeLinks);
    for (const ending of ['', '-wal']) {
      if (existsSync(path + ending)) symlinkSync(resolve(path + ending), join(folder, `file${ending}`));
    }
    this.#database = new sqlite.Database(join(folder, 'file'), { readOnly: true });
    // Without shared memory, this is the only mode in which a write-ahead log is read.
    this.#database.exec('PRAGMA locking_mode = EXCLUSIVE');
  }

  /** The caller vouches for the type of a row. */
  rows<Row>(sql: string, ...values: JSValue[]): IterableIterator<Row> {
    const statement = this.#database.prepare(sql);
    this.#statements.push(statement);
    return statement.iterate(values) as IterableIterator<Row>;
  }

  columnsOf(table: string): string[] {
    return Array.from(
      this.rows<{ name: string }>('SELECT name FROM pragma_table_info(?)', table),
      ({ name }) => name,
    );
  }

  close(): void {
    for (const statement of this.#statements) {
      try {
        statement.finalize();
      } catch {
        // Finalising repeats the error of a query that failed, which has been thrown already.
      }
    }
    this.#database.close();
    process.off('exit', this.#removeLinks);
    this.#removeLinks();
  }
}

export function withSqlite<T>(path: string, use: (file: SqliteFile) => T): T {
  const file = new SqliteFile(path);
  try {
    return use(file);
  } finally {
    file.close();
  }
}

function checkWhole(path: string): void {
  const header = bytesAt(path, 0, 100);
  if (header.length < 100 || header.toString('latin1', 0, 15) !== 'SQLite format 3') {
    throw badInput('it does not begin as an SQLite database does.');
  }
  // SQLite would read the missing end of a page as zeros.
  const { size } = statSync(path);
  const pageBytes = header[16] * 256 + header[17] * 65_536;
  if (size % pageBytes !== 0 || (size < header.readUInt32BE(28) * pageBytes && !existsSync(`${path}-wal`))) {
    throw badInput(`it is cut short at byte ${size}. Copy it again.`);
  }
}

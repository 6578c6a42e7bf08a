import { join } from 'node:path';
import { CrackleError, messageOf } from '../../errors.ts';
import { temporaryFolder } from '../../storage/temporary-folder.ts';
import { declarationOf, namesOf, rowsFromLines } from '../history/columns.ts';
import { Database, literal, type Params } from '../history/database.ts';
import type { Table } from './table.ts';

/** DuckDB takes this much text at a time, and holds one group of rows in memory as it writes. */
const INSERT_BYTES = 3e6;
const ROWS_PER_GROUP = 32_768;

/** DuckDB writes Parquet from a table, so the rows wait in a temporary one on disk. */
export async function writeParquet<Row>(
  path: string,
  { types, typed }: Table<Row>,
  batches: AsyncIterable<readonly Row[]>,
): Promise<void> {
  using folder = temporaryFolder('parquet');
  await using opened = new AsyncDisposableStack();
  const database = opened.adopt(await Database.open(join(folder.path, 'rows.duckdb')), (one) => one.close());
  const commit = (sql: string, params?: Params): Promise<void> =>
    database
      .transaction((run) => run(sql, params))
      .catch((cause: unknown) => {
        throw new CrackleError('output', `Cannot write Parquet: ${messageOf(cause)}`, { cause });
      });
  const insert = `INSERT INTO exported SELECT ${namesOf(types)} FROM (${rowsFromLines(types)}) ORDER BY line`;

  await commit(`CREATE TABLE exported (${declarationOf(types)})`);
  let text = '';
  for await (const rows of batches) {
    for (const row of rows) {
      if (text.length > INSERT_BYTES) {
        await commit(insert, [text]);
        text = '';
      }
      text += `${text && '\n'}${JSON.stringify(typed(row))}`;
    }
  }
  if (text) await commit(insert, [text]);
  await commit(`COPY exported TO ${literal(path)} (FORMAT parquet, ROW_GROUP_SIZE ${ROWS_PER_GROUP})`);
}

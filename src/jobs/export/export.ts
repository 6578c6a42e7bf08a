import type { Selection } from '../../records/selection.ts';
import { type Reporter, silent } from '../../reporter.ts';
import { isEarlierExport, rememberExport } from '../../storage/export-receipts.ts';
import { writeWhole } from '../../storage/whole-output.ts';
import type { Log } from '../../views/log/log.ts';
import { type LogSource, withLog } from '../../views/log/open-log.ts';
import { SelectionCheck } from '../../views/selection-check.ts';
import type { Table } from '../../views/tables/table.ts';
import { writerFor } from '../../views/tables/table-file.ts';
import { exportHits } from './hits.ts';
import { exportRecords } from './records.ts';

interface ExportOptions {
  readonly source: LogSource;
  /** Without the namespace, or `hits` for the hit table. */
  readonly topic: string;
  readonly selection: Selection;
  /** An untouched earlier export of the topic is replaced. */
  readonly out: string;
  readonly force?: boolean;
  readonly reporter?: Reporter;
}

/** An export under way. */
export interface Export extends ExportOptions {
  readonly reporter: Reporter;
  readonly log: Log;
  readonly check: SelectionCheck;
  write<Row>(table: Table<Row>, batches: AsyncIterable<readonly Row[]>): Promise<void>;
}

/** Writes what a topic has committed by now, or the hit table, and gives the number of rows. */
export async function exportTopic(options: ExportOptions): Promise<number> {
  const { source, topic, selection, out, reporter = silent } = options;
  const writeTable = writerFor(out);
  const force = options.force || (await isEarlierExport(out, topic));
  const check = new SelectionCheck(selection);
  const [needed, exportRows] = topic === 'hits' ? ['events', exportHits] : [topic, exportRecords];
  let count = 0;
  async function* counted<Row>(batches: AsyncIterable<readonly Row[]>): AsyncGenerator<readonly Row[]> {
    for await (const rows of batches) {
      count += rows.length;
      yield rows;
    }
  }
  await withLog(source, needed, reporter, (log) =>
    writeWhole(out, { force }, (draft) => {
      const write: Export['write'] = (table, batches) => writeTable(draft, table, counted(batches));
      return exportRows({ ...options, reporter, log, check, write });
    }),
  );
  await rememberExport(out, topic);
  for (const warning of check.warnings(needed)) reporter.warn(warning);
  return count;
}

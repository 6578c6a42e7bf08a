import { isMarker } from '../../records/stream.ts';
import { hitColumnsOf } from '../../views/history/hit-columns.ts';
import { HIT_TOPICS, hitsIn } from '../../views/history/hits.ts';
import { withHistoryOf } from '../../views/history/temporary.ts';
import type { Batch } from '../../views/log/log.ts';
import { flatTable } from '../../views/tables/table.ts';
import type { Export } from './export.ts';

/** The hit table of a temporary history, which holds only the selection and no waveforms. */
export async function exportHits({ log, selection, check, write }: Export): Promise<void> {
  async function* read(): AsyncGenerator<Batch> {
    for await (const batch of log.read(HIT_TOPICS)) {
      // A sensor that has had no event is known by its markers.
      for (const record of batch.records)
        if (record.kind === 'event' || isMarker(record)) check.admits(record);
      yield batch;
    }
  }
  await withHistoryOf(
    { read },
    async (history) => {
      const columns = await hitColumnsOf(history, selection);
      const types = Object.fromEntries(columns.map(({ name, type }) => [name, type]));
      await write(flatTable('Hit', types), hitsIn(history, selection, columns));
    },
    { only: selection, waveformBytes: 0 },
  );
}

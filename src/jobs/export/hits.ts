import { isDate } from '../../records/event-time.ts';
import { isMarker } from '../../records/stream.ts';
import { hitColumnsOf } from '../../views/history/hit-columns.ts';
import { HIT_TOPICS, hitsIn } from '../../views/history/hits.ts';
import { withHistoryOf } from '../../views/history/temporary.ts';
import type { Batch } from '../../views/log/log.ts';
import { flatTable } from '../../views/tables/table.ts';
import type { Export } from './export.ts';

/** The hit table of a temporary history, which holds only the selection and no waveforms. */
export async function exportHits({ log, selection, check, write, reporter }: Export): Promise<void> {
  let withoutStart = 0;
  async function* read(): AsyncGenerator<Batch> {
    for await (const batch of log.read(HIT_TOPICS)) {
      for (const record of batch.records) {
        // A sensor that has had no event is known by its markers.
        if (isMarker(record)) check.addNames(record);
        if (record.kind !== 'event' || !check.admits(record)) continue;
        if (record.recordingStartUs === null && isDate(record.timeUs)) withoutStart++;
      }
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
    // Pages go by time, so sorting the rows by sensor would only cost.
    { only: selection, waveformBytes: 0, sortRows: [] },
  );
  if (withoutStart > 0)
    reporter.warn(
      `${withoutStart} events do not say when their recording began, so their seconds count from the first record of their run.`,
    );
}

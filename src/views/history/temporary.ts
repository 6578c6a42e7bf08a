/** A history for one job. It leaves the log's own folder as it is, and cannot be out of date. */
import { temporaryFolder } from '../../storage/temporary-folder.ts';
import { type Log, readInto } from '../log/log.ts';
import { History, type HistoryOptions } from './history.ts';

const WAVEFORM_BYTES = 1e9;

export interface TemporaryHistory {
  readonly history: History;
  /** Closes and deletes it. The end of the process deletes it too. */
  discard(): Promise<void>;
}

export async function temporaryHistory(options: HistoryOptions = {}): Promise<TemporaryHistory> {
  const folder = temporaryFolder('history');
  const history = await History.open(folder.path, { waveformBytes: WAVEFORM_BYTES, ...options });
  return {
    history,
    async discard() {
      await history.close();
      folder[Symbol.dispose]();
    },
  };
}

export async function withHistoryOf<T>(
  log: Log,
  work: (history: History) => Promise<T>,
  options?: HistoryOptions,
): Promise<T> {
  const { history, discard } = await temporaryHistory(options);
  try {
    await readInto(history, log);
    await history.commit();
    return await work(history);
  } finally {
    await discard();
  }
}

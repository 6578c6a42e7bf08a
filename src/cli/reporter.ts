import { SingleBar } from 'cli-progress';
import type { ProgressBar, Reporter } from '../reporter.ts';

/** Progress and logs go to standard error, so that standard output holds results alone. */
export const terminal: Reporter = {
  info: (message) => console.error(message),
  warn: (message) => console.error(`warning: ${message}`),
  progress(title, total): ProgressBar {
    const bar = new SingleBar({
      format: total > 0 ? '{title} {bar} {percentage}% {note}' : '{title} {note}',
      barsize: 24,
      barCompleteChar: '█',
      barIncompleteChar: '░',
      clearOnComplete: true,
      // A log file gets a line now and then in place of the bar.
      noTTYOutput: total > 0,
      notTTYSchedule: 10_000,
    });
    bar.start(total, 0, { title, note: '' });
    return { update: (done, note = '') => bar.update(done, { note }), stop: () => bar.stop() };
  },
};

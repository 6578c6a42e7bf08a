import { createRequire } from 'node:module';
import type { ProgressBar, Reporter } from '../reporter.ts';
import { percent } from './table.ts';

const LOG_INTERVAL_MS = 10_000;

/** Progress and logs go to standard error, so that standard output holds results alone. */
export const terminal: Reporter = {
  info: (message) => console.error(message),
  warn: (message) => console.error(`warning: ${message}`),
  progress: process.stderr.isTTY ? drawnBar : loggedBar,
};

function drawnBar(title: string, total: number): ProgressBar {
  // Loaded here, so that a command that draws no bar starts sooner.
  const { SingleBar }: typeof import('cli-progress') = createRequire(import.meta.url)('cli-progress');
  const bar = new SingleBar({
    format: total > 0 ? '{title} {bar} {percentage}% {note}' : '{title} {note}',
    barsize: 24,
    barCompleteChar: '█',
    barIncompleteChar: '░',
    clearOnComplete: true,
    linewrap: true,
  });
  bar.start(total, 0, { title, note: '' });
  return { update: (done, note = '') => bar.update(done, { note }), stop: () => bar.stop() };
}

/** A log gets a line now and then, and none for short work. */
function loggedBar(title: string, total: number): ProgressBar {
  let loggedMs = performance.now();
  return {
    update(done, note) {
      if (performance.now() - loggedMs < LOG_INTERVAL_MS) return;
      loggedMs = performance.now();
      console.error([title, total > 0 && percent(done / total), note].filter(Boolean).join(' '));
    },
    stop() {},
  };
}

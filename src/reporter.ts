/** Where long work tells what it is doing. The command line writes this to standard error. */
export interface Reporter {
  info(message: string): void;
  warn(message: string): void;
  /** Starts a progress bar. A total of 0 means that the amount of work is not known. */
  progress(title: string, total: number): ProgressBar;
}

export interface ProgressBar {
  update(done: number, note?: string): void;
  stop(): void;
}

const ignore = (): void => {};

export const silent: Reporter = {
  info: ignore,
  warn: ignore,
  progress: () => ({ update: ignore, stop: ignore }),
};

/** The library's default. A warning can mean that data was left out, so it is never dropped. */
export const warningsOnly: Reporter = {
  ...silent,
  warn: (message) => process.emitWarning(message, 'Crackle'),
};

import { constants } from 'node:os';

let stopping: AbortController | undefined;

/** Ctrl-C and SIGTERM exit through the `exit` handlers that remove drafts, unless a command stops by itself. */
export function handleSignals(): void {
  for (const name of ['SIGINT', 'SIGTERM'] as const) {
    process.on(name, () => {
      if (stopping && !stopping.signal.aborted) stopping.abort();
      else process.exit(128 + constants.signals[name]);
    });
  }
}

/** For a command that runs until stopped: the first Ctrl-C or SIGTERM aborts this, and a second one exits. */
export function stopSignal(): AbortSignal {
  stopping ??= new AbortController();
  return stopping.signal;
}

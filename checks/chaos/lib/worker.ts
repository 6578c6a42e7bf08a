import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { BIN } from '../../../test/support/command-line.ts';

export interface Wire {
  readonly step: string;
  readonly signal: 'SIGKILL' | 'SIGSTOP';
}

/** A `crackle run` process with the tripwire loaded. */
export class Worker {
  /** When each stage last took up its partitions. */
  readonly runningSinceMs = new Map<string, number>();
  readonly exited: Promise<unknown>;
  hasTripped = false;
  committedAtMs = 0;
  metricsUrl = '';
  readonly #child: ChildProcess;

  constructor(args: readonly string[], log: string, env: NodeJS.ProcessEnv) {
    const execArgv = ['--import', new URL('tripwire.mjs', import.meta.url).href];
    const child = fork(BIN, ['run', ...args], { execArgv, env: { ...process.env, ...env }, silent: true });
    this.#child = child;
    this.exited = once(child, 'exit').then(([code, signal]) => code ?? signal);
    child.on('message', (message) => {
      if (message === 'tripped') this.hasTripped = true;
      else this.committedAtMs = Date.now();
    });
    createInterface({ input: child.stderr as NodeJS.ReadableStream }).on('line', (line) => {
      appendFileSync(log, `${new Date().toISOString()} worker ${child.pid}: ${line}\n`);
      this.metricsUrl ||= line.match(/Metrics: (\S+)/)?.[1] ?? '';
      const stage = line.match(/^Stage (\S+) is running/)?.[1];
      if (stage) this.runningSinceMs.set(stage, Date.now());
    });
  }

  get isAlive(): boolean {
    return this.#child.exitCode === null && this.#child.signalCode === null;
  }

  arm(wire: Wire | null): void {
    if (this.isAlive) this.#child.send({ ...wire }, () => {});
  }

  signal(name: NodeJS.Signals): void {
    this.#child.kill(name);
  }
}

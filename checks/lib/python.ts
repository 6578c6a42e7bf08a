/** The independent programs in checks/peers. */

import { execFileSync, spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { packageFile } from '../../src/package-files.ts';
import { startProgram } from '../../test/support/background.ts';

const PYTHON = packageFile('.venv/bin/python');
const pathOf = (script: string): string => packageFile(`checks/peers/${script}`);

/** Runs a script to its end, and gives what it printed. */
export function runPython(script: string, args: readonly unknown[], input?: string): string {
  return execFileSync(PYTHON, [pathOf(script), ...args.map(String)], { input, encoding: 'utf8' });
}

export function startPython(script: string, args: readonly unknown[]) {
  return startProgram(PYTHON, [pathOf(script), ...args]);
}

/** A script that stays alive between repeats, so that its start-up is not timed. */
export class PythonPeer {
  readonly #script: string;
  readonly #child;
  readonly #answers: AsyncIterator<string>;

  constructor(script: string) {
    this.#script = script;
    this.#child = spawn(PYTHON, [pathOf(script)], { stdio: ['pipe', 'pipe', 'inherit'] });
    this.#answers = createInterface(this.#child.stdout)[Symbol.asyncIterator]();
  }

  /** Calls one of the functions that the script gave to `serve`. Arguments and result travel as JSON. */
  async call<Result>(name: string, ...args: unknown[]): Promise<Result> {
    this.#child.stdin.write(`${JSON.stringify([name, ...args])}\n`);
    const { done, value } = await this.#answers.next();
    if (done) throw new Error(`checks/peers/${this.#script} stopped in ${name}().`);
    return JSON.parse(value);
  }

  close(): void {
    this.#child.stdin.end();
  }
}

import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { packageFile } from '../../src/package-files.ts';

/** A script in checks/bench/peers that stays alive between repeats, so that its start-up is not timed. */
export class PythonPeer {
  readonly #script: string;
  readonly #child;
  readonly #answers: AsyncIterator<string>;

  constructor(script: string) {
    this.#script = script;
    this.#child = spawn(packageFile('.venv/bin/python'), [packageFile(`checks/bench/peers/${script}`)], {
      stdio: ['pipe', 'pipe', 'inherit'],
    });
    this.#answers = createInterface(this.#child.stdout)[Symbol.asyncIterator]();
  }

  /** Calls one of the functions that the script gave to `serve`. Arguments and result travel as JSON. */
  async call<Result>(name: string, ...args: unknown[]): Promise<Result> {
    this.#child.stdin.write(`${JSON.stringify([name, ...args])}\n`);
    const { done, value } = await this.#answers.next();
    if (done) throw new Error(`checks/bench/peers/${this.#script} stopped in ${name}().`);
    return JSON.parse(value);
  }

  close(): void {
    this.#child.stdin.end();
  }
}

import { execFile } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { packageFile } from '../../src/package-files.ts';

export const BIN = packageFile('dist/cli/main.js');

/** Runs the built command line, and gives its exit code and output. The promise also has its `stdin`. */
export function tryCrackle(...args) {
  const running = promisify(execFile)(process.execPath, [BIN, ...args.map(String)], { maxBuffer: 2 ** 28 });
  const result = running.then(
    (output) => ({ code: 0, ...output }),
    ({ code, signal, stdout, stderr }) => ({ code: code ?? signal, stdout, stderr }),
  );
  return Object.assign(result, { stdin: running.child.stdin });
}

/** Runs the built command line, which must succeed, and gives its standard output. */
export async function crackle(...args) {
  const { code, stdout, stderr } = await tryCrackle(...args);
  if (code !== 0) throw new Error(`crackle ${args.join(' ')} exited with ${code}:\n${stderr}`);
  return stdout;
}

export function readJsonLines(path) {
  const lines = readFileSync(path, 'utf8').split('\n');
  return lines.filter(Boolean).map((line) => JSON.parse(line));
}

let root: string | undefined;

/** A new, empty folder. Under vitest the run removes it, and otherwise the end of the process does. */
export function scratchFolder() {
  if (!root) {
    const made = mkdtempSync(join(process.env.CRACKLE_TEST_SCRATCH ?? tmpdir(), 'crackle-'));
    process.once('exit', () => rmSync(made, { recursive: true, force: true }));
    root = made;
  }
  return mkdtempSync(join(root, 'case-'));
}

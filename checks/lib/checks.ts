/** One way to print figures and verdicts, and the folder of real recordings. */
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';

/** A path in the folder of real recordings, which is the script's argument. */
export function dataPath(...parts: string[]): string {
  const path = join(process.argv[2] ?? '', ...parts);
  if (process.argv[2] && existsSync(path)) return path;
  console.error(`There is no ${path}. Run: make validate DATA=FOLDER (see docs/validation.md).`);
  process.exit(2);
}

/** The files of one set, by their ending, in order of name. */
export function dataFiles(set: string, ending: string): string[] {
  const names = readdirSync(dataPath(set)).filter((name) => name.endsWith(ending));
  return names.sort().map((name) => dataPath(set, name));
}

export function section(title: string): void {
  console.log(`\n${title}`);
}

/** The word for a claim's outcome. A miss makes the script exit non-zero. */
export function verdict(holds: boolean): 'ok' | 'MISS' {
  if (!holds) process.exitCode = 1;
  return holds ? 'ok' : 'MISS';
}

/** Prints a claim with what was measured. */
export function check(claim: string, holds: boolean, measured: string): void {
  console.log(`  ${verdict(holds).padEnd(4)}  ${claim}: ${measured}`);
}

/** Prints a figure that has no target. */
export function figure(name: string, measured: string): void {
  console.log(`        ${name}: ${measured}`);
}

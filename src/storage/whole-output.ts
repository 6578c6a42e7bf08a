import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { CrackleError } from '../errors.ts';

export interface OutputOptions {
  /** Replaces what the draft holds. A folder's other files stay. */
  force?: boolean;
  /** The files that a folder will get, if it may hold others too. Without this it must be empty. */
  files?: readonly string[];
}

/**
 * Makes a file or folder appear whole or not at all. `write` fills a draft, which has the same extension
 * and does not exist yet.
 */
export async function writeWhole<T>(
  path: string,
  { force = false, files = [''] }: OutputOptions,
  write: (draft: string) => Promise<T>,
): Promise<T> {
  const taken = files.map((file) => join(path, file)).find(isTaken);
  if (taken && !force) {
    throw new CrackleError(
      'output',
      `${taken} already exists. Choose another --out, or add --force to replace it.`,
    );
  }
  const target = resolve(path);
  // A rename cannot cross file systems, and a folder that exists may be a mount of its own.
  const home = statSync(target, { throwIfNoEntry: false })?.isDirectory() ? target : dirname(target);
  mkdirSync(home, { recursive: true });
  const draft = join(home, `.draft-${process.pid}-${basename(target)}`);
  const discard = (): void => rmSync(draft, { recursive: true, force: true });
  process.once('exit', discard);
  try {
    const result = await write(draft);
    moveInto(draft, target);
    return result;
  } finally {
    process.off('exit', discard);
    discard();
  }
}

function isTaken(path: string): boolean {
  const stats = statSync(path, { throwIfNoEntry: false });
  return stats !== undefined && (stats.isDirectory() ? readdirSync(path).length : stats.size) > 0;
}

function moveInto(draft: string, target: string): void {
  if (existsSync(target) && statSync(draft).isDirectory()) {
    for (const name of readdirSync(draft)) moveInto(join(draft, name), join(target, name));
  } else {
    renameSync(draft, target);
  }
}

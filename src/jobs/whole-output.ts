import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { CrackleError } from '../errors.ts';

/**
 * Makes a file or folder appear whole or not at all. `write` fills a draft beside it, which has the same
 * extension and does not exist yet. Forcing replaces what the draft holds and leaves a folder's other files.
 */
export async function writeWhole<T>(
  path: string,
  { force = false }: { force?: boolean },
  write: (draft: string) => Promise<T>,
): Promise<T> {
  const target = resolve(path);
  if (!force && isTaken(target)) {
    throw new CrackleError(
      'output',
      `${path} already exists. Choose another --out, or add --force to replace it.`,
    );
  }
  mkdirSync(dirname(target), { recursive: true });
  const draft = join(dirname(target), `.draft-${process.pid}-${basename(target)}`);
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

/** A history that cannot be read is moved out of the way, and never deleted. */
import { existsSync, mkdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../errors.ts';
import { HISTORY_FILES } from './history.ts';

/** As opposed to a full disk or a missing permission, which a new history would not mend. */
export function isDamage(error: unknown): boolean {
  return /Corrupt|not a valid DuckDB|Serialization Error|Could not read enough bytes/i.test(messageOf(error));
}

/** Gives the folder that now has it. */
export function setAside(folder: string): string {
  const aside = join(folder, `damaged-${new Date().toISOString().replaceAll(':', '-')}`);
  mkdirSync(aside);
  for (const name of HISTORY_FILES.filter((one) => existsSync(join(folder, one))))
    renameSync(join(folder, name), join(aside, name));
  return aside;
}

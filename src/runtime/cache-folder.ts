import { homedir } from 'node:os';
import { join } from 'node:path';

/** Where Crackle keeps, for this user, what it can do without. */
export function cacheFolder(): string {
  return join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'crackle');
}

import { homedir } from 'node:os';
import { join } from 'node:path';

/** The XDG base directories, under the home folder. */
const DEFAULTS = { cache: '.cache', data: '.local/share', state: '.local/state' };

/** Where Crackle keeps files for this user. It can do without those in the cache. */
export function userFolder(kind: keyof typeof DEFAULTS): string {
  return join(process.env[`XDG_${kind.toUpperCase()}_HOME`] || join(homedir(), DEFAULTS[kind]), 'crackle');
}

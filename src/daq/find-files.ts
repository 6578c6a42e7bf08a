import { readdirSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { badInput } from './recording.ts';

/** What lies beside recordings and is plainly none. */
const NOTES =
  /^(readme|licen[cs]e|copying|notice|changelog|notes?)(\.(txt|lesser))?$|\.(md|rst|pdf|docx?|html?|png|jpe?g|svg|json|ya?ml|toml|ini|log|py|m|ipynb|lay|tdms_index|vaex|trfdb|\w+db-(wal|shm|journal))$|^thumbs\.db$/i;

/** Digits compare as numbers, so that hit 9 comes before hit 10. */
export const byName = new Intl.Collator('en', { numeric: true }).compare;

/** The files in a folder and below it, by name, without hidden files and notes. Links are followed once. */
export function filesBelow(folder: string, visited = new Set<string>()): string[] {
  const real = realpathSync(folder);
  if (visited.has(real)) return [];
  visited.add(real);
  const found: string[][] = [];
  for (const name of readdirSync(folder).sort().sort(byName)) {
    if (name.startsWith('.')) continue;
    const path = join(folder, name);
    if (isFolder(path)) found.push(filesBelow(path, visited));
    else if (!NOTES.test(name)) found.push([path]);
  }
  return found.flat();
}

export function isFolder(path: string): boolean {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) throw badInput(`${path}: no such file or folder.`);
  if (stats.isDirectory()) return true;
  if (!stats.isFile()) throw badInput(`${path} is a pipe or a device. Give a file or a folder.`);
  return false;
}

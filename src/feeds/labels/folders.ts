/** Labels from one folder per class. */
import { statSync } from 'node:fs';
import { basename, dirname, relative, resolve, sep } from 'node:path';
import { CrackleError } from '../../errors.ts';

/** The class of each recording, from the nearest folder around it that has a class's name. */
export function foldersNamed(classes: readonly string[], recordings: readonly string[]): (string | null)[] {
  return recordings.map(
    (path) =>
      resolve(path)
        .split(sep)
        .slice(0, -1)
        .findLast((name) => classes.includes(name)) ?? null,
  );
}

/** The class of each recording, from the first level of folders at which the recordings part ways. */
export function classFolders(inputs: readonly string[], recordings: readonly string[]): (string | null)[] {
  const roots = inputs.filter((input) => statSync(input).isDirectory()).map((input) => resolve(input));
  const chains = recordings.map((path) => {
    const folder = dirname(resolve(path));
    const root = roots.find((input) => `${folder}${sep}`.startsWith(`${input}${sep}`)) ?? folder;
    return [basename(root), ...relative(root, folder).split(sep).filter(Boolean)];
  });
  const namesAt = (level: number): Set<string> => new Set(chains.flatMap((chain) => chain[level] ?? []));
  let level = 0;
  while (namesAt(level).size === 1) level++;

  // With specimen/class and class/specimen alike, the names of one level repeat under those of the other.
  const parents = new Map<string, string>();
  for (const [outer, inner] of chains.map((chain) => chain.slice(level)).filter((rest) => rest.length > 1)) {
    const other = parents.get(inner) ?? outer;
    if (other !== outer) {
      throw new CrackleError(
        'input',
        `Both ${other} and ${outer} hold a folder ${inner}, so either level may be the classes. Name each class with --class.`,
      );
    }
    parents.set(inner, outer);
  }
  return chains.map((chain) => chain[level] ?? null);
}

import { basename, dirname, extname, resolve, sep } from 'node:path';

/**
 * An asset is named after its file. Recordings that would share a name, and with it their baselines, get as
 * much of their folders, or else their extension, as tells them apart.
 */
export function assetNames(paths: readonly string[]): string[] {
  const files = paths.map((path) => {
    const full = resolve(path);
    return { folders: dirname(full).split(sep), stem: basename(full, extname(full)), name: basename(full) };
  });
  const besideNamesake = repeated(files.map(({ folders, stem }) => [...folders, stem].join('/')));
  const parts = files.map(({ folders, stem, name }, i) => [...folders, besideNamesake[i] ? name : stem]);
  const depths = parts.map(() => 1);
  for (;;) {
    const names = parts.map((part, i) => part.slice(-depths[i]).join('/'));
    const growing = repeated(names).flatMap((clash, i) => (clash && depths[i] < parts[i].length ? [i] : []));
    if (growing.length === 0) return names;
    for (const i of growing) depths[i]++;
  }
}

function repeated(names: readonly string[]): boolean[] {
  const counts = new Map<string, number>();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  return names.map((name) => counts.get(name) !== 1);
}

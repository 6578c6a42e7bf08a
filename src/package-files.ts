import { fileURLToPath } from 'node:url';

/** The path of a file that ships with Crackle, given from the root of the package. */
export function packageFile(path: string): string {
  return fileURLToPath(new URL(`../${path}`, import.meta.url));
}

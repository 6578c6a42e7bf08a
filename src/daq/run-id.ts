import { createHash } from 'node:crypto';
import { basename } from 'node:path';
import { readAt, withFile } from './bytes.ts';

const PROBES = 64;
const PROBE_BYTES = 256 * 1024;

/** From a file's name, size and content: all of it up to 16 MiB, and evenly spread pieces of a larger one. */
export async function runIdOf(path: string): Promise<string> {
  const hash = createHash('sha256');
  await withFile(path, async (file) => {
    const { size } = await file.stat();
    hash.update(JSON.stringify([basename(path), size]));
    const step = Math.max(PROBE_BYTES, (size - PROBE_BYTES) / (PROBES - 1));
    for (let probe = 0; probe < PROBES && probe * step < size; probe++) {
      hash.update(await readAt(file, Math.round(probe * step), PROBE_BYTES));
    }
  });
  return hash.digest('hex').slice(0, 16);
}

/** Remembers which files are untouched exports, so that exporting again may replace those and no others. */
import { createHash } from 'node:crypto';
import { mkdir, readFile, stat, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { userFolder } from '../runtime/user-folder.ts';

export async function isEarlierExport(path: string, topic: string): Promise<boolean> {
  try {
    return (await readFile(receiptPath(path), 'utf8')) === (await receiptFor(path, topic));
  } catch {
    return false;
  }
}

export async function rememberExport(path: string, topic: string): Promise<void> {
  try {
    await mkdir(dirname(receiptPath(path)), { recursive: true });
    await writeFile(receiptPath(path), await receiptFor(path, topic));
  } catch {
    // Without a receipt the next export asks for --force, and nothing is lost.
  }
}

function receiptPath(path: string): string {
  return join(userFolder('cache'), 'exports', createHash('sha256').update(resolve(path)).digest('hex'));
}

async function receiptFor(path: string, topic: string): Promise<string> {
  const { ino, size, mtimeNs } = await stat(path, { bigint: true });
  return `${topic} ${ino} ${size} ${mtimeNs}`;
}

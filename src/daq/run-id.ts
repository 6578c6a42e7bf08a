import { createHash } from 'node:crypto';
import { statSync } from 'node:fs';
import { basename } from 'node:path';
import { crc32 } from 'node:zlib';
import { withWindow } from './file-window.ts';

const PROBES = 64;
const PROBE_BYTES = 256 * 1024;

/**
 * From the files' names, sizes and content: all of it up to 16 MiB, and evenly spread pieces of more.
 * The pieces count by their checksums, which are quicker to take than their hashes.
 * Other variables of the same file are another run.
 */
export function runIdOf(files: readonly string[], variables: readonly string[] = []): string {
  const sizes = files.map((path) => statSync(path).size);
  const hash = createHash('sha256').update(
    JSON.stringify([files.map((path) => basename(path)), sizes, variables]),
  );
  const buffer = Buffer.allocUnsafeSlow(PROBE_BYTES);
  const probesPerFile = Math.ceil(PROBES / files.length);
  for (let i = 0; i < files.length; i += Math.ceil(files.length / PROBES)) {
    const step = Math.max(PROBE_BYTES, (sizes[i] - PROBE_BYTES) / Math.max(1, probesPerFile - 1));
    withWindow(files[i], (file) => {
      for (let probe = 0; probe < probesPerFile && probe * step < sizes[i]; probe++) {
        const position = Math.round(probe * step);
        const bytes = buffer.subarray(0, sizes[i] - position);
        file.readInto(bytes, position);
        hash.update(` ${crc32(bytes)}`);
      }
    });
  }
  return hash.digest('hex').slice(0, 16);
}

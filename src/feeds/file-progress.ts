import { basename } from 'node:path';
import type { Reporter } from '../reporter.ts';

interface SizedFile {
  readonly path: string;
  readonly sizeBytes: number;
}

/** Each file in turn, with a way to move one progress bar by the bytes that have come out of it. */
export function* withProgress<File extends SizedFile>(
  title: string,
  files: readonly File[],
  reporter: Reporter,
): Generator<[file: File, advance: (bytes: number) => void]> {
  const totalBytes = files.reduce((sum, { sizeBytes }) => sum + sizeBytes, 0);
  const bar = reporter.progress(title, totalBytes);
  let startBytes = 0;
  try {
    for (const file of files) {
      let doneBytes = 0;
      const advance = (bytes: number): void => {
        // A compressed file holds more bytes of samples than its size.
        doneBytes = Math.min(doneBytes + bytes, file.sizeBytes);
        bar.update(startBytes + doneBytes, basename(file.path));
      };
      yield [file, advance];
      startBytes += file.sizeBytes;
    }
  } finally {
    bar.stop();
  }
}

import { mkdtempDisposableSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** A new folder that is deleted when it is disposed of, or else when the process ends. */
export function temporaryFolder(name: string): Disposable & { readonly path: string } {
  const { path, remove } = mkdtempDisposableSync(join(tmpdir(), `crackle-${name}-`));
  process.once('exit', remove);
  return {
    path,
    [Symbol.dispose]() {
      process.off('exit', remove);
      remove();
    },
  };
}

/** Tells which files of a folder the DAQ has finished. It polls, because network shares send no notices. */
import { statSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { byName } from '../find-files.ts';
import { formatOf } from '../formats/registry.ts';

/** A file that has a successor is finished once it has not changed for this long. */
const SUCCEEDED_MS = 1000;
/** Each look checks this many of the handled files for a change, so that a large folder stays cheap. */
const RECHECKS_PER_LOOK = 1000;

/** One version of a file. */
export interface FileStamp {
  readonly sizeBytes: number;
  readonly modifiedMs: number;
}

export interface FinishedFile extends FileStamp {
  /** From the folder. */
  readonly name: string;
  /** It has not changed for the whole settling time, so waiting will not mend it. */
  readonly isSettled: boolean;
}

export class FolderWatch {
  readonly #folder: string;
  readonly #settleMs: number;
  readonly #handled: Map<string, FileStamp>;
  readonly #waiting = new Map<string, FileStamp & { sinceMs: number }>();
  #recheckFrom = 0;

  constructor(folder: string, settleMs: number, handled: Iterable<[string, FileStamp]>) {
    this.#folder = folder;
    this.#settleMs = settleMs;
    this.#handled = new Map(handled);
  }

  /** The finished files, oldest first and never past an unfinished one, and the handled ones that are gone. */
  async look(): Promise<{ finished: FinishedFile[]; gone: string[] }> {
    const names = (await readdir(this.#folder, { recursive: true })).filter(isRecording);
    const present = new Set(names);
    // An empty folder may be a share that is not mounted, whose files will be back.
    const gone = names.length > 0 ? [...this.#handled.keys()].filter((name) => !present.has(name)) : [];
    for (const name of gone) this.#handled.delete(name);
    for (const name of this.#waiting.keys()) if (!present.has(name)) this.#waiting.delete(name);

    const from = this.#recheckFrom < names.length ? this.#recheckFrom : 0;
    this.#recheckFrom = from + RECHECKS_PER_LOOK;
    names.forEach((name, i) => {
      const isDue = i >= from && i < this.#recheckFrom;
      if (isDue || !this.#handled.has(name) || this.#waiting.has(name)) this.#check(name);
    });
    return { finished: this.#finished(), gone };
  }

  markHandled({ name, sizeBytes, modifiedMs }: FinishedFile): void {
    this.#handled.set(name, { sizeBytes, modifiedMs });
    this.#waiting.delete(name);
  }

  #check(name: string): void {
    const stats = statSync(join(this.#folder, name), { throwIfNoEntry: false });
    if (!stats?.isFile()) return;
    const stamp = { sizeBytes: stats.size, modifiedMs: stats.mtimeMs };
    const known = this.#waiting.get(name) ?? this.#handled.get(name);
    if (known?.sizeBytes === stamp.sizeBytes && known.modifiedMs === stamp.modifiedMs) return;
    // The file server's clock may be wrong, so stillness is timed on ours.
    this.#waiting.set(name, { ...stamp, sinceMs: performance.now() });
  }

  #finished(): FinishedFile[] {
    const inOrder = [...this.#waiting].sort(([a, x], [b, y]) => x.modifiedMs - y.modifiedMs || byName(a, b));
    const finished: FinishedFile[] = [];
    for (const [name, { sinceMs, ...stamp }] of inOrder) {
      const stillMs = performance.now() - sinceMs;
      const isSettled = stillMs >= this.#settleMs;
      const hasSuccessor = finished.length + 1 < inOrder.length;
      if (!isSettled && !(hasSuccessor && stillMs >= SUCCEEDED_MS)) break;
      finished.push({ name, ...stamp, isSettled });
    }
    return finished;
  }
}

function isRecording(name: string): boolean {
  return formatOf(name) !== undefined && !/(^|[\\/])\./.test(name);
}

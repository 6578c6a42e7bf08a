/** Tells which files of a folder have changed and come to rest. It polls, because network shares send no notices. */
import { statSync } from 'node:fs';
import { join } from 'node:path';
import type { Reporter } from '../../reporter.ts';
import { byName } from '../find-files.ts';
import { FolderListing } from './folder-listing.ts';

/** Each look checks this many of the handled files in turn, so that a large folder stays cheap. */
const RECHECKS_PER_LOOK = 1000;
/** The files that were handled last are the likeliest to change again, so each look checks them. */
const RECENT_FILES = 100;

/** One version of a file. */
export interface FileStamp {
  readonly sizeBytes: number;
  readonly modifiedMs: number;
  /** It shows a write that restores the modification time. It does not outlast a mount, so it is not stored. */
  readonly changedMs?: number;
}

export interface RestingFile extends FileStamp {
  /** From the folder. */
  readonly name: string;
  /** How long it has not changed. The file server's clock may be wrong, so this is timed on ours. */
  readonly stillMs: number;
}

export class FolderWatch {
  readonly #folder: string;
  readonly #restMs: number;
  readonly #listing: FolderListing;
  readonly #handled: Map<string, FileStamp>;
  readonly #waiting = new Map<string, { stamp: FileStamp; sinceMs: number; dueMs: number }>();
  #recent: string[] = [];
  #rechecks: Iterator<string, unknown>;
  /** Files of an earlier watch, until the folder has been seen with any file in it. */
  #expected?: Set<string>;

  /** `known` are the files of an earlier watch, each with the version that was handled to its end, if any was. */
  constructor(folder: string, restMs: number, known: Map<string, FileStamp | undefined>, reporter: Reporter) {
    this.#folder = folder;
    this.#restMs = restMs;
    this.#listing = new FolderListing(folder, reporter);
    this.#handled = new Map([...known].flatMap(([name, stamp]) => (stamp ? [[name, stamp]] : [])));
    this.#rechecks = this.#handled.keys();
    this.#expected = new Set(known.keys());
  }

  /** The files to handle, oldest first, and those that are gone. No file waits for another. */
  async look(): Promise<{ resting: RestingFile[]; gone: string[] }> {
    const { added, removed } = await this.#listing.changes();
    let gone = removed;
    if (this.#expected && added.length > 0) {
      for (const name of added) this.#expected.delete(name);
      gone = [...this.#expected];
      this.#expected = undefined;
    }
    for (const name of gone) {
      this.#handled.delete(name);
      this.#waiting.delete(name);
    }
    this.#recent = this.#recent.filter((name) => this.#handled.has(name));
    for (const name of new Set([...added, ...this.#waiting.keys(), ...this.#recent, ...this.#nextRechecks()]))
      this.#check(name);

    const nowMs = performance.now();
    const resting = [...this.#waiting]
      .filter(([, { dueMs }]) => dueMs <= nowMs)
      .map(([name, { stamp, sinceMs }]) => ({ name, ...stamp, stillMs: nowMs - sinceMs }));
    return { resting: resting.sort((a, b) => a.modifiedMs - b.modifiedMs || byName(a.name, b.name)), gone };
  }

  /** The file is given again only when it changes. */
  markHandled({ name, sizeBytes, modifiedMs, changedMs }: RestingFile): void {
    this.#handled.set(name, { sizeBytes, modifiedMs, changedMs });
    this.#waiting.delete(name);
    if (this.#recent.push(name) > RECENT_FILES) this.#recent.shift();
  }

  /** The file is given again once it has been still for this long in all, or has changed and come to rest. */
  postpone({ name }: RestingFile, stillMs: number): void {
    const waiting = this.#waiting.get(name);
    if (waiting) waiting.dueMs = waiting.sinceMs + stillMs;
  }

  /** Whether it is certain that the file has been written to since it was given. */
  hasChanged(file: RestingFile): boolean {
    const stamp = this.#stampOf(file.name);
    return stamp !== undefined && !isSame(file, stamp);
  }

  *#nextRechecks(): Generator<string> {
    for (let count = 0; count < RECHECKS_PER_LOOK; count++) {
      const next = this.#rechecks.next();
      if (next.done) {
        this.#rechecks = this.#handled.keys();
        this.#listing.refresh();
        return;
      }
      yield next.value;
    }
  }

  #check(name: string): void {
    const stamp = this.#stampOf(name);
    const waiting = this.#waiting.get(name);
    const known = waiting?.stamp ?? this.#handled.get(name);
    if (stamp && known && isSame(known, stamp)) {
      if (!waiting) this.#handled.set(name, stamp);
    } else if (stamp || !known) {
      const sinceMs = performance.now();
      this.#waiting.set(name, { stamp: stamp ?? UNKNOWN, sinceMs, dueMs: sinceMs + this.#restMs });
    }
  }

  #stampOf(name: string): FileStamp | undefined {
    try {
      const stats = statSync(join(this.#folder, name));
      return { sizeBytes: stats.size, modifiedMs: stats.mtimeMs, changedMs: stats.ctimeMs };
    } catch {
      // The listing tells whether it is gone, and reading it tells the user what else is wrong.
      return undefined;
    }
  }
}

/** Of a file that is listed, but cannot be looked at yet. */
const UNKNOWN: FileStamp = { sizeBytes: -1, modifiedMs: 0 };

function isSame(known: FileStamp, now: FileStamp): boolean {
  const { sizeBytes, modifiedMs, changedMs = now.changedMs } = known;
  return sizeBytes === now.sizeBytes && modifiedMs === now.modifiedMs && changedMs === now.changedMs;
}

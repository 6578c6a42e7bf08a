/** The recordings in a folder and below it. A subfolder that has not changed is not read again. */
import { existsSync, statSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '../../errors.ts';
import type { Reporter } from '../../reporter.ts';
import { formatOf } from '../formats/registry.ts';

/** A folder's time may be this coarse, so a second change can leave it as it was. */
const COARSEST_TIME_MS = 2500;

interface Listing {
  modifiedMs: number;
  /** When that time was first seen, on our clock. */
  sinceMs: number;
  /** It was read so long after that time that no change can hide behind it. */
  isFinal: boolean;
  round: number;
  /** From the top folder. */
  files: ReadonlySet<string>;
  folders: ReadonlySet<string>;
}

interface Changes {
  readonly added: string[];
  readonly removed: string[];
}

export class FolderListing {
  readonly #top: string;
  readonly #reporter: Reporter;
  readonly #listings = new Map<string, Listing>();
  readonly #away = new Set<string>();
  #round = 0;

  constructor(top: string, reporter: Reporter) {
    this.#top = top;
    this.#reporter = reporter;
  }

  /** The files that came and went since the last call. A folder that cannot be read counts as unchanged. */
  async changes(): Promise<Changes> {
    const changes: Changes = { added: [], removed: [] };
    await this.#visit('', changes);
    return changes;
  }

  /** Makes the next call read every folder, as some file systems do not keep a folder's time. */
  refresh(): void {
    this.#round++;
  }

  async #visit(folder: string, changes: Changes): Promise<void> {
    const path = join(this.#top, folder);
    try {
      await this.#read(folder, changes);
      if (this.#away.delete(folder)) this.#reporter.info(`${path} is back.`);
    } catch (error) {
      if (!this.#away.has(folder))
        this.#reporter.warn(`${path} cannot be read (${messageOf(error)}). Waiting for it.`);
      this.#away.add(folder);
      return;
    }
    for (const below of this.#listings.get(folder)?.folders ?? []) await this.#visit(below, changes);
  }

  async #read(folder: string, changes: Changes): Promise<void> {
    const path = join(this.#top, folder);
    const before = this.#listings.get(folder);
    const modifiedMs = statSync(path).mtimeMs;
    const isSame = before?.modifiedMs === modifiedMs;
    const sinceMs = isSame ? before.sinceMs : performance.now();
    const isFinal = performance.now() - sinceMs > COARSEST_TIME_MS;
    if (isSame && before.isFinal === isFinal && before.round === this.#round) return;

    const files = new Set<string>();
    const folders = new Set<string>();
    for (const entry of await readdir(path, { withFileTypes: true })) {
      if (entry.name.startsWith('.')) continue;
      const name = folder ? join(folder, entry.name) : entry.name;
      if (entry.isDirectory() || (entry.isSymbolicLink() && linksToFolder(join(path, entry.name))))
        folders.add(name);
      else if (before?.files.has(name) || formatOf(name)) files.add(name);
    }
    for (const name of files) if (!before?.files.has(name)) changes.added.push(name);
    for (const name of before?.files ?? []) if (!files.has(name)) changes.removed.push(name);
    for (const name of before?.folders ?? []) if (!folders.has(name)) this.#remove(name, changes);
    this.#listings.set(folder, { modifiedMs, sinceMs, isFinal, round: this.#round, files, folders });
  }

  #remove(folder: string, changes: Changes): void {
    const listing = this.#listings.get(folder);
    this.#listings.delete(folder);
    this.#away.delete(folder);
    for (const name of listing?.files ?? []) changes.removed.push(name);
    for (const name of listing?.folders ?? []) this.#remove(name, changes);
  }
}

function linksToFolder(path: string): boolean {
  return existsSync(path) && statSync(path).isDirectory();
}

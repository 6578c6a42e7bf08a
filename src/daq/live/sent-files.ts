/** What has been sent of each file of a watched folder, as notes that are committed with the records. */
import { randomUUID } from 'node:crypto';
import type { Checksum } from './checksums.ts';
import type { FileStamp } from './folder-watch.ts';

const FILE_NOTE = 'file ';
/** Content that has left the folder is known again for a day, or for as long as it is among this many. */
const REMEMBERED_GONE = 10_000;
const REMEMBERED_MS = 24 * 3600 * 1000;

export interface SentFile {
  /** Absent until the file has been sent to its end. */
  readonly sizeBytes?: number;
  readonly modifiedMs?: number;
  /** Absent if it has no samples that vary, or none of its own. */
  readonly head?: string;
  /** By sensor key. */
  readonly sensors?: Readonly<Record<string, Checksum>>;
  /** What was added to its times. */
  readonly shiftUs?: number;
  /** Only in a note of release 0.1.0: how many it sent in all, unless `sensors` tells. */
  readonly samples?: number;
  /** When it was seen to be removed or overwritten, by the wall clock. */
  readonly goneMs?: number;
}

export type NamedFile = readonly [name: string, file: SentFile];

export class SentFiles {
  readonly #files = new Map<string, SentFile>();
  readonly #namesByHead = new Map<string, Set<string>>();
  /** In the order in which they went. */
  readonly #gone = new Set<string>();
  #changes = new Map<string, SentFile | null>();

  constructor(notes: ReadonlyMap<string, unknown>) {
    const files = [...notes].flatMap(([key, note]): NamedFile[] =>
      key.startsWith(FILE_NOTE) ? [[key.slice(FILE_NOTE.length), note as SentFile]] : [],
    );
    for (const [name, file] of files.sort(([, a], [, b]) => (a.goneMs ?? 0) - (b.goneMs ?? 0)))
      this.#add(name, file);
  }

  /** The files that were in the folder, each with the version that was sent to its end, if any was. */
  present(): Map<string, FileStamp | undefined> {
    const present = new Map<string, FileStamp | undefined>();
    for (const [name, { sizeBytes, modifiedMs = 0, goneMs }] of this.#files) {
      if (goneMs === undefined)
        present.set(name, sizeBytes === undefined ? undefined : { sizeBytes, modifiedMs });
    }
    return present;
  }

  get(name: string): SentFile | undefined {
    return this.#files.get(name);
  }

  withHead(head: string): NamedFile[] {
    return [...(this.#namesByHead.get(head) ?? [])].map((name) => [name, this.#files.get(name) ?? {}]);
  }

  set(name: string, file: SentFile): void {
    this.#remove(name);
    this.#add(name, file);
    this.#changes.set(FILE_NOTE + name, file);
  }

  markGone(name: string): void {
    const file = this.#files.get(name);
    if (file && file.goneMs === undefined) this.set(name, { ...file, goneMs: Date.now() });
  }

  /** Frees a name for new content. The old may turn up under another, as when files are rotated. */
  markOverwritten(name: string): void {
    const file = this.#files.get(name);
    // No file has a name with an empty folder in it.
    if (file?.head) this.set(`${randomUUID()}//${name}`, { ...file, goneMs: Date.now() });
  }

  forgetOldest(): void {
    for (const name of this.#gone) {
      const ageMs = Math.abs(Date.now() - (this.#files.get(name)?.goneMs ?? 0));
      if (this.#gone.size <= REMEMBERED_GONE || ageMs < REMEMBERED_MS) return;
      this.#remove(name);
      this.#changes.set(FILE_NOTE + name, null);
    }
  }

  get changeCount(): number {
    return this.#changes.size;
  }

  /** The notes that have changed since the last call. Null removes one. */
  takeChanges(): Map<string, unknown> {
    const changes = this.#changes;
    this.#changes = new Map();
    return changes;
  }

  #add(name: string, file: SentFile): void {
    this.#files.set(name, file);
    if (file.goneMs !== undefined) this.#gone.add(name);
    if (file.head)
      this.#namesByHead.set(file.head, (this.#namesByHead.get(file.head) ?? new Set()).add(name));
  }

  #remove(name: string): void {
    const head = this.#files.get(name)?.head ?? '';
    const names = this.#namesByHead.get(head);
    names?.delete(name);
    if (names?.size === 0) this.#namesByHead.delete(head);
    this.#files.delete(name);
    this.#gone.delete(name);
  }
}

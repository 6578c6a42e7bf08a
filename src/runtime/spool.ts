/** A queue of records on their way to Kafka. It is in memory while they leave promptly, and else on disk. */
import { randomUUID } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { decode, encode } from 'cbor-x';
import { CrackleError, messageOf } from '../errors.ts';
import type { StreamRecord } from '../records/stream.ts';
import type { Reporter } from '../reporter.ts';
import { encodeRecord } from './codec.ts';

const FORMAT_VERSION = 1;
const FILE_NAME = /^\d{15}-[\da-f-]{36}\.parcel$/;
const PARCEL_BYTES = 4 * 1024 * 1024;
/** What a crash can lose: records are on disk once they have waited this long. */
const LONGEST_IN_MEMORY_MS = 1000;
const MOST_IN_MEMORY_BYTES = 64 * 1024 * 1024;
const CHECK_MS = 100;
const RETRY_MS = 1000;
const DISK_BLOCK_BYTES = 4096;

/** Encoded records, each with the topic and the asset that it is for. */
export type Parcel = { topic: string; asset: string; value: Buffer }[];

export function parcelOf(topic: string, records: readonly StreamRecord[]): Parcel {
  return records.map((record) => ({ topic, asset: record.asset, value: encodeRecord(record) }));
}

interface Entry {
  /** Also the name of its file. */
  readonly id: string;
  bytes: number;
  /** Absent once it is on disk. */
  held?: { parcel: Parcel; sinceMs: number };
}

export class Spool {
  readonly #folder: string;
  readonly #reporter: Reporter;
  readonly #entries: Entry[];
  /** The entry that can still grow. */
  #open?: Required<Entry>;
  #bytes: number;
  #timer?: NodeJS.Timeout;
  /** When the disk last refused records, unless it has taken some since. */
  #failedAtMs?: number;

  /** Takes up what an earlier process left in the folder. */
  constructor(folder: string, reporter: Reporter) {
    this.#folder = folder;
    this.#reporter = reporter;
    const names = namesIn(folder).filter((name) => FILE_NAME.test(name));
    this.#entries = names
      .sort()
      .map((id) => ({ id, bytes: statSync(join(folder, id)).size + DISK_BLOCK_BYTES }));
    this.#bytes = this.#entries.reduce((sum, { bytes }) => sum + bytes, 0);
  }

  /** The room that its content takes, or would take, on disk. */
  get bytes(): number {
    return this.#bytes;
  }

  /** Whether the disk takes nothing, and the memory that stands in for it is used up. */
  get isBlocked(): boolean {
    return this.#failedAtMs !== undefined && this.#heldBytes() > MOST_IN_MEMORY_BYTES;
  }

  add(parcel: Parcel): void {
    for (const message of parcel) {
      if (!this.#open || this.#open.bytes >= PARCEL_BYTES) this.#open = this.#newEntry();
      this.#open.held.parcel.push(message);
      this.#open.bytes += message.value.length;
      this.#bytes += message.value.length;
    }
    this.#saveIfDue();
  }

  /** Puts all that is still in memory on disk. What the disk refuses stays in memory. */
  save(): void {
    this.#open = undefined;
    const draft = join(this.#folder, 'draft');
    try {
      for (const entry of this.#held()) {
        mkdirSync(this.#folder, { recursive: true });
        writeFileSync(draft, encode({ version: FORMAT_VERSION, parcel: entry.held?.parcel }), {
          flush: true,
        });
        renameSync(draft, join(this.#folder, entry.id));
        entry.held = undefined;
      }
    } catch (cause) {
      throw unusable(this.#folder, cause);
    }
  }

  /** The oldest records, which stay until `removeThrough` is given their id. */
  peek(): { id: string; parcel: Parcel } | undefined {
    const parcels: Parcel[] = [];
    let bytes = 0;
    for (const entry of this.#entries) {
      if (bytes >= PARCEL_BYTES) break;
      if (entry === this.#open) this.#open = undefined;
      parcels.push(entry.held?.parcel ?? this.#read(entry.id));
      bytes += entry.bytes;
    }
    return parcels.length > 0
      ? { id: this.#entries[parcels.length - 1].id, parcel: parcels.flat() }
      : undefined;
  }

  /** Removes the oldest first, so that after a crash this id is still there to finish by. */
  removeThrough(id: unknown): void {
    const count = this.#entries.findIndex((entry) => entry.id === id) + 1;
    for (const entry of this.#entries.splice(0, count)) {
      if (!entry.held) rmSync(join(this.#folder, entry.id), { force: true });
      this.#bytes -= entry.bytes;
    }
  }

  #saveIfDue(): void {
    const oldest = this.#held()[0]?.held;
    if (!oldest) return;
    // A source that falls silent calls no more, and its last records must reach the disk too.
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      this.#saveIfDue();
    }, CHECK_MS).unref();
    const nowMs = performance.now();
    const isDue = nowMs - oldest.sinceMs > LONGEST_IN_MEMORY_MS || this.#heldBytes() > MOST_IN_MEMORY_BYTES;
    if (!isDue || (this.#failedAtMs !== undefined && nowMs - this.#failedAtMs < RETRY_MS)) return;
    try {
      this.save();
      if (this.#failedAtMs !== undefined)
        this.#reporter.info(`The spool ${this.#folder} takes records again.`);
      this.#failedAtMs = undefined;
    } catch (error) {
      if (this.#failedAtMs === undefined) this.#reporter.warn(`${messageOf(error)} Records wait in memory.`);
      this.#failedAtMs = nowMs;
    }
  }

  #heldBytes(): number {
    return this.#held().reduce((sum, { bytes }) => sum + bytes, 0);
  }

  #held(): Entry[] {
    return this.#entries.slice(this.#entries.findLastIndex(({ held }) => !held) + 1);
  }

  #newEntry(): Required<Entry> {
    const number = Number.parseInt(this.#entries.at(-1)?.id ?? '0', 10) + 1;
    const id = `${String(number).padStart(15, '0')}-${randomUUID()}.parcel`;
    const entry = { id, bytes: DISK_BLOCK_BYTES, held: { parcel: [], sinceMs: performance.now() } };
    this.#entries.push(entry);
    this.#bytes += entry.bytes;
    return entry;
  }

  #read(id: string): Parcel {
    const path = join(this.#folder, id);
    let stored: { version: number; parcel: Parcel };
    try {
      stored = decode(readFileSync(path));
      if (!Number.isInteger(stored.version)) throw new Error('it has no version');
    } catch (error) {
      this.#reporter.warn(`${path} is damaged (${messageOf(error)}), so its records are lost.`);
      return [];
    }
    if (stored.version <= FORMAT_VERSION) return stored.parcel;
    throw new CrackleError('input', `A later version of Crackle wrote ${path}. Update this one.`);
  }
}

function namesIn(folder: string): string[] {
  try {
    mkdirSync(folder, { recursive: true });
    return readdirSync(folder);
  } catch (cause) {
    // A disk that is full must not keep samples from brokers that are there.
    if (['ENOSPC', 'EDQUOT'].includes((cause as NodeJS.ErrnoException).code ?? '')) return [];
    throw unusable(folder, cause);
  }
}

function unusable(folder: string, cause: unknown): CrackleError {
  const advice = 'Make room there, or give another --spool.';
  return new CrackleError(
    'output',
    `The spool ${folder} cannot be written (${messageOf(cause)}). ${advice}`,
    { cause },
  );
}

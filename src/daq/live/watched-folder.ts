/** A folder that a DAQ fills with files, as one recording that never ends. */
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../errors.ts';
import type { Waveform } from '../../records/generated.ts';
import type { Stream } from '../../records/stream.ts';
import { type Reporter, silent } from '../../reporter.ts';
import { type InputOptions, openInputs } from '../inputs.ts';
import { joinRun, type Position, place, positionFor } from './file-sequence.ts';
import { upgradePosition } from './first-release.ts';
import { FolderWatch, type RestingFile } from './folder-watch.ts';
import { isCopiedAgain, type Reading, recognise, type SentPart } from './recognise.ts';
import { type SentFile, SentFiles } from './sent-files.ts';
import { survey } from './survey.ts';
import { UnsentPart } from './unsent-part.ts';

const LOOK_INTERVAL_MS = 250;
/** A file that reads whole goes once it has not changed for this long. If it does change, the rest follows. */
const REST_MS = 2000;
const RETRY_MS = 1000;
/** How long a second copy of a sent file may stall before it is taken for a new, shorter recording. */
const STALLED_COPY_MS = 600_000;
const DELIVERY_BYTES = 8 * 1024 * 1024;
const DELIVERY_NOTES = 1000;
const POSITION = 'position';

export interface WatchOptions extends InputOptions {
  readonly folder: string;
  /** How long a file that does not read whole must stay unchanged. */
  readonly settleS: number;
  readonly signal: AbortSignal;
  readonly reporter: Reporter;
}

/** Records, and the notes that must be stored with them for a restart to go on from there. Null removes a note. */
export interface Delivery {
  readonly records: Stream<Waveform>[];
  readonly notes: ReadonlyMap<string, unknown>;
}

/** Delivers each sample that is written to the folder once, given the notes of all earlier deliveries. */
export function watchFolder(
  options: WatchOptions,
  notes: ReadonlyMap<string, unknown>,
): AsyncGenerator<Delivery> {
  return new WatchedFolder(options, notes).deliveries();
}

class WatchedFolder {
  readonly #options: WatchOptions;
  readonly #settleMs: number;
  readonly #sent: SentFiles;
  readonly #watch: FolderWatch;
  /** The files that are tried again and again, of which the user has been told. */
  readonly #locked = new Set<string>();
  #position?: Position;

  constructor(options: WatchOptions, notes: ReadonlyMap<string, unknown>) {
    const { folder, settleS, reporter } = options;
    this.#options = options;
    this.#settleMs = settleS * 1000;
    this.#sent = new SentFiles(notes);
    const stored = upgradePosition(notes.get(POSITION), this.#sent);
    this.#position = stored && positionFor(options.name, stored);
    this.#watch = new FolderWatch(folder, Math.min(REST_MS, this.#settleMs), this.#sent.present(), reporter);
  }

  async *deliveries(): AsyncGenerator<Delivery> {
    const { signal } = this.#options;
    for (; ; await sleep(LOOK_INTERVAL_MS, undefined, { signal })) {
      const { resting, gone } = await this.#watch.look();
      for (const name of gone) {
        this.#sent.markGone(name);
        this.#locked.delete(name);
      }
      for (const file of resting) {
        signal.throwIfAborted();
        yield* this.#notesAlone(DELIVERY_NOTES);
        try {
          yield* this.#handle(file);
          this.#locked.delete(file.name);
        } catch (error) {
          signal.throwIfAborted();
          this.#putAside(file, error);
        }
      }
      yield* this.#notesAlone(1);
    }
  }

  async *#handle(file: RestingFile): AsyncGenerator<Delivery> {
    const { name, sizeBytes, modifiedMs, stillMs } = file;
    const path = join(this.#options.folder, name);
    const known = this.#sent.get(name);
    const isBack =
      known?.goneMs !== undefined && known.sizeBytes === sizeBytes && known.modifiedMs === modifiedMs;
    // After an outage, new files do not wait for all the old ones to be read.
    if (isBack) return this.#finish(file, { ...known, goneMs: undefined });

    const complaints: string[] = [];
    const listener = { ...silent, warn: (message: string) => complaints.push(message) };
    const [source] = await openInputs(
      [path],
      { ...this.#options, partByPart: true, writtenMs: modifiedMs },
      listener,
    );
    // A side file, such as a .pridb, opens the recording that it belongs to, which has its own turn.
    if (source.path !== path) return this.#finish(file, { sizeBytes, modifiedMs });

    const reading = { file, source, found: await survey(source) };
    const isWhole = complaints.length === 0 && !reading.found.isUnfilled;
    const patienceMs = isWhole ? 0 : isCopiedAgain(reading, this.#sent) ? STALLED_COPY_MS : this.#settleMs;
    if (stillMs < patienceMs) return this.#watch.postpone(file, patienceMs);
    const before = await recognise(reading, this.#sent);
    if (this.#watch.hasChanged(file)) return;

    for (const complaint of complaints) this.#options.reporter.warn(complaint);
    if (reading.found.isUnfilled && reading.found.head !== null)
      this.#options.reporter.warn(`${path}: it ends in zeros, which count as not written yet.`);
    if (before && before.name !== name)
      this.#options.reporter.info(`${path} has samples that were sent before. Only the others are sent.`);
    yield* this.#send(reading, before);
  }

  async *#send({ file, source, found }: Reading, before?: SentPart): AsyncGenerator<Delivery> {
    const { name, sizeBytes, modifiedMs } = file;
    const placement = place(this.#position, found, modifiedMs, before?.shiftUs);
    this.#position ??= { runId: found.runId, source: this.#options.name, file: placement, sensors: {} };
    const position = this.#position;
    const inRun = joinRun(position, placement);
    const unsent = new UnsentPart(found, before);
    if (before?.name !== name) this.#sent.markOverwritten(name);

    const records: Stream<Waveform>[] = [];
    const delivery = (isLast: boolean): Delivery => {
      this.#sent.set(name, {
        sizeBytes: isLast ? sizeBytes : undefined,
        modifiedMs,
        head: found.head ?? undefined,
        shiftUs: placement.shiftUs,
        sensors: unsent.checksums(),
      });
      return { records: records.splice(0), notes: this.#sent.takeChanges().set(POSITION, position) };
    };
    let bytes = 0;
    try {
      for await (const record of source.records()) {
        for (const part of unsent.of(record)) {
          records.push(...inRun(part));
          if (part.kind === 'waveform') bytes += part.signal.samples.length;
        }
        if (bytes < DELIVERY_BYTES) continue;
        yield delivery(false);
        this.#options.signal.throwIfAborted();
        bytes = 0;
      }
    } catch (error) {
      this.#options.signal.throwIfAborted();
      records.push(...unsent.breakOff().flatMap(inRun));
      yield delivery(false);
      throw error;
    }
    this.#watch.markHandled(file);
    this.#sent.forgetOldest();
    yield delivery(true);
  }

  #finish(file: RestingFile, note: SentFile): void {
    this.#watch.markHandled(file);
    this.#sent.set(file.name, note);
  }

  /** A file that the system refuses is tried until it gives way. One with bad content waits for a change. */
  #putAside(file: RestingFile, error: unknown): void {
    const isLocked = isRefusal(error);
    const isSettled = file.stillMs >= this.#settleMs;
    if (isLocked) this.#watch.postpone(file, file.stillMs + RETRY_MS);
    else if (isSettled) this.#watch.markHandled(file);
    else this.#watch.postpone(file, this.#settleMs);
    if (!isSettled || (isLocked && this.#locked.has(file.name))) return;
    if (isLocked) this.#locked.add(file.name);

    const path = join(this.#options.folder, file.name);
    const message = messageOf(error);
    const why = message.startsWith(path) ? message : `${path}: ${message}`;
    this.#options.reporter.warn(
      `not sent: ${why} It is tried again ${isLocked ? 'every second' : 'when it changes'}.`,
    );
  }

  /** Delivers the notes that no records have taken along, if there are at least this many. */
  *#notesAlone(least: number): Generator<Delivery> {
    if (this.#sent.changeCount < least) return;
    const notes = [...this.#sent.takeChanges()];
    while (notes.length > 0) yield { records: [], notes: new Map(notes.splice(0, DELIVERY_NOTES)) };
  }
}

/** Whether the system or a database refused the reading, whatever the file holds. */
function isRefusal(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  return (
    'syscall' in error ||
    /database is locked|disk I\/O error|unable to open|no such file/i.test(error.message) ||
    isRefusal(error.cause)
  );
}

/** The backup file: a zip of a manifest, the messages of topics as Avro, and the history's files. */
import { createReadStream, createWriteStream, mkdirSync, readdirSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import { compose, Readable } from 'node:stream';
import { json } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { crc32 } from 'node:zlib';
import avro from 'avsc';
import { type Entry, openPromise, type ZipFile as ZipReader } from 'yauzl';
import { ZipFile } from 'yazl';
import { z } from 'zod';
import { CrackleError, messageOf } from '../errors.ts';
import type { Reporter } from '../reporter.ts';
import { MAX_PARTITIONS, RETENTION_CLASSES } from '../runtime/kafka/topics.ts';

export const BACKUP_EXTENSION = '.backup.zip';
const FORMAT = 1;
const MANIFEST = 'manifest.json';
const HISTORY = 'history/';

const manifestSchema = z.object({
  namespace: z.string(),
  takenAt: z.string(),
  partitions: z.int().min(1).max(MAX_PARTITIONS),
  topics: z.array(z.object({ name: z.string(), keeps: z.enum(RETENTION_CLASSES) })),
  /** How far the history had read. */
  stored: z.array(z.tuple([z.string(), z.int()])),
  /** Every offset that the state or the history mentions. A restore works out what each has become. */
  bookmarks: z.array(z.object({ topic: z.string(), partition: z.int(), offset: z.int() })),
});

export type Manifest = z.infer<typeof manifestSchema>;

/** Whole, and without a registry's framing. */
export interface SavedMessage {
  /** Without the namespace. */
  readonly topic: string;
  readonly partition: number;
  readonly offset: number;
  readonly key: string | null;
  readonly value: Buffer | null;
}

const messageType = avro.Type.forSchema({
  type: 'record',
  name: 'crackle.SavedMessage',
  fields: [
    { name: 'topic', type: 'string' },
    { name: 'partition', type: 'int' },
    { name: 'offset', type: 'long' },
    { name: 'key', type: ['null', 'string'] },
    { name: 'value', type: ['null', 'bytes'] },
  ],
});

export interface Contents {
  readonly manifest: Manifest;
  /** Of the topics that retention empties. */
  readonly records: AsyncIterable<SavedMessage>;
  /** Of the compacted topics. */
  readonly state: Iterable<SavedMessage>;
  /** A folder that nothing writes to. */
  readonly history?: string;
}

export async function writeArchive(
  path: string,
  { manifest, records, state, history }: Contents,
): Promise<void> {
  const encoded = (messages: Iterable<SavedMessage> | AsyncIterable<SavedMessage>): Readable =>
    compose(Readable.from(messages), new avro.streams.BlockEncoder(messageType));
  const parts = new Map<string, () => Readable>([
    ['records.avro', () => encoded(records)],
    ['state.avro', () => encoded(state)],
  ]);
  for (const file of history ? readdirSync(history, { recursive: true, withFileTypes: true }) : []) {
    const source = join(file.parentPath, file.name);
    const name = HISTORY + relative(history ?? '', source).replaceAll(sep, '/');
    if (file.isFile()) parts.set(name, () => createReadStream(source));
  }

  const zip = new ZipFile();
  const out = createWriteStream(path, { flush: true });
  zip.addBuffer(
    Buffer.from(JSON.stringify({ format: FORMAT, ...manifest, files: [...parts.keys()] })),
    MANIFEST,
  );
  for (const [name, open] of parts) {
    zip.addReadStreamLazy(name, { compressionLevel: 1 }, (give) =>
      give(
        null,
        open().on('error', (error) => out.destroy(error)),
      ),
    );
  }
  zip.end();
  await pipeline(zip.outputStream, out);
}

/** A backup that was read through once, and found whole. */
export class Archive {
  readonly manifest: Manifest;
  readonly #zip: ZipReader;
  readonly #entries: ReadonlyMap<string, Entry>;

  static async open(path: string, reporter: Reporter): Promise<Archive> {
    let zip: ZipReader | undefined;
    try {
      zip = await openPromise(path, { autoClose: false });
      const entries = new Map(
        (await Array.fromAsync(zip.eachEntry())).map((entry) => [entry.fileName, entry]),
      );
      const first = entries.get(MANIFEST);
      if (!first) throw new Error('it has no manifest');
      await checkSums(zip, [...entries.values()], reporter);
      const fields = await json(await zip.openReadStreamPromise(first));
      if (z.object({ format: z.int() }).parse(fields).format > FORMAT)
        throw new CrackleError('input', `A later version of Crackle wrote ${path}. Update this one.`);
      const { files, ...manifest } = manifestSchema.extend({ files: z.array(z.string()) }).parse(fields);
      const missing = files.find((name) => !entries.has(name));
      if (missing) throw new Error(`it lacks ${missing}`);
      return new Archive(zip, entries, manifest);
    } catch (cause) {
      zip?.close();
      if (cause instanceof CrackleError || (cause instanceof Error && 'syscall' in cause)) throw cause;
      const reason = cause instanceof z.ZodError ? 'its manifest is not of a backup' : messageOf(cause);
      throw new CrackleError('input', `${path} is damaged, cut short or no backup of Crackle: ${reason}`, {
        cause,
      });
    }
  }

  private constructor(zip: ZipReader, entries: ReadonlyMap<string, Entry>, manifest: Manifest) {
    this.#zip = zip;
    this.#entries = entries;
    this.manifest = manifest;
  }

  get hasHistory(): boolean {
    return this.#entries.keys().some((name) => name.startsWith(HISTORY));
  }

  async *messages(part: 'records' | 'state'): AsyncGenerator<SavedMessage> {
    yield* compose(await this.#read(`${part}.avro`), new avro.streams.BlockDecoder());
  }

  /** The zip's reader has refused any name that would lead out of the folder. */
  async extractHistory(folder: string): Promise<void> {
    for (const name of this.#entries.keys().filter((name) => name.startsWith(HISTORY))) {
      const path = join(folder, name.slice(HISTORY.length));
      mkdirSync(dirname(path), { recursive: true });
      await pipeline(await this.#read(name), createWriteStream(path, { flush: true }));
    }
  }

  [Symbol.dispose](): void {
    this.#zip.close();
  }

  #read(name: string): Promise<Readable> {
    const entry = this.#entries.get(name);
    if (!entry) throw new CrackleError('input', `The backup lacks ${name}.`);
    return this.#zip.openReadStreamPromise(entry);
  }
}

/** The zip's reader checks sizes, but no checksum. */
async function checkSums(zip: ZipReader, entries: readonly Entry[], reporter: Reporter): Promise<void> {
  const total = entries.reduce((sum, { uncompressedSize }) => sum + uncompressedSize, 0);
  const bar = reporter.progress('Checking', total);
  let done = 0;
  try {
    for (const entry of entries) {
      let sum = 0;
      for await (const bytes of await zip.openReadStreamPromise(entry)) {
        sum = crc32(bytes, sum);
        done += bytes.length;
        bar.update(done);
      }
      if (sum !== entry.crc32) throw new Error(`the checksum of ${entry.fileName} is wrong`);
    }
  } finally {
    bar.stop();
  }
}

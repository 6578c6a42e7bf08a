/** From the INPUT arguments of a command to streams of records. */
import { realpath } from 'node:fs/promises';
import { extname } from 'node:path';
import { CrackleError, messageOf } from '../errors.ts';
import type { Waveform } from '../records/generated.ts';
import type { Stream } from '../records/stream.ts';
import type { Reporter } from '../reporter.ts';
import { assetNames } from './asset-names.ts';
import { type FoundFile, filesBelow, lookUp } from './find-files.ts';
import { formats } from './formats/registry.ts';
import { badInput, type InputOptions, NotARecording, type Recording } from './recording.ts';
import { recordsOf } from './records.ts';
import { runIdOf } from './run-id.ts';

export type { InputOptions };

/** One recording. */
export interface Source {
  readonly asset: string;
  readonly path: string;
  readonly sizeBytes: number;
  /** Each call reads from the beginning. A record is never reused or changed after it is yielded. */
  records(): AsyncIterable<Stream<Waveform>>;
}

interface Opened extends FoundFile {
  recording: Recording;
}

const READABLE = `Crackle reads ${formats.flatMap(({ extensions }) => extensions).join(', ')}.`;

/** The recordings in these files and folders: in the order given, and by name within a folder. */
export async function openInputs(
  paths: readonly string[],
  options: InputOptions,
  reporter: Reporter,
): Promise<Source[]> {
  const byRealPath = new Map<string, Opened>();
  for (const path of paths) {
    const entry = await lookUp(path);
    const opened =
      entry === 'folder'
        ? await openFolder(path, options, reporter)
        : [await openFile(entry, options, reporter)];
    for (const one of opened) {
      const real = await realpath(one.path);
      if (!byRealPath.has(real)) byRealPath.set(real, one);
    }
  }
  const all = [...byRealPath.values()];
  const assets = assetNames(all.map(({ path }) => path));
  return all.map((opened, i) => sourceOf(opened, assets[i], reporter));
}

async function openFolder(folder: string, options: InputOptions, reporter: Reporter): Promise<Opened[]> {
  const opened: Opened[] = [];
  const others: string[] = [];
  for (const file of await filesBelow(folder)) {
    try {
      opened.push(await openFile(file, options, reporter));
    } catch (error) {
      if (!(error instanceof NotARecording)) throw error;
      others.push(error.message);
    }
  }
  const more = others.length > 1 ? ` (and ${others.length - 1} more)` : '';
  if (opened.length === 0) throw badInput(`${folder} holds no recording. ${others[0] ?? READABLE}${more}`);
  if (others.length > 0) reporter.warn(`passed over ${others[0]}${more}`);
  return opened;
}

async function openFile(file: FoundFile, options: InputOptions, reporter: Reporter): Promise<Opened> {
  const { path } = file;
  try {
    const format = formats.find(({ extensions }) => extensions.includes(extname(path).toLowerCase()));
    if (!format) throw new NotARecording(`its format is unknown. ${READABLE}`);
    if (file.sizeBytes === 0) throw badInput('it is empty.');
    const { open } = await format.load();
    return { ...file, recording: await open(path, options, about(path, reporter)) };
  } catch (error) {
    throw naming(path, error);
  }
}

function sourceOf({ path, sizeBytes, recording }: Opened, asset: string, reporter: Reporter): Source {
  return {
    asset,
    path,
    sizeBytes,
    async *records() {
      try {
        yield* recordsOf(recording, { asset, runId: await runIdOf(path) }, about(path, reporter));
      } catch (error) {
        throw naming(path, error);
      }
    },
  };
}

function about(path: string, reporter: Reporter): Reporter {
  return { ...reporter, warn: (message) => reporter.warn(`${path}: ${message}`) };
}

/** Libraries report a damaged file with errors of their own, so every failure of a reader counts as bad input. */
function naming(path: string, error: unknown): CrackleError {
  if (error instanceof NotARecording) return new NotARecording(`${path}: ${error.message}`);
  const what = error instanceof CrackleError ? error.message : `it cannot be read (${messageOf(error)}).`;
  return new CrackleError('input', `${path}: ${what}`, { cause: error });
}

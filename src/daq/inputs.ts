/** From the INPUT arguments of a command to streams of records. */
import { realpathSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { CrackleError, messageOf } from '../errors.ts';
import type { Waveform } from '../records/generated.ts';
import type { Stream } from '../records/stream.ts';
import type { Reporter } from '../reporter.ts';
import { assetNames } from './asset-names.ts';
import { byName, filesBelow, isFolder } from './find-files.ts';
import { type Format, formatOf, formats, RAW } from './formats/registry.ts';
import { badInput, type InputOptions, NotARecording, type Reader, type Recording } from './recording.ts';
import { type Run, recordsOf } from './records.ts';
import { runIdOf } from './run-id.ts';
import { fromLocalUs, isTimeZone, TIME_ZONE_ADVICE } from './time-zone.ts';

export type { InputOptions };

/** One recording. */
export interface Source {
  /** The source's name. A site file may give its records other assets. */
  readonly asset: string;
  readonly path: string;
  /** Where this is one file of a recording that spans several, the path that stands for them all. */
  readonly partOf?: string;
  readonly sizeBytes: number;
  /** The instant from which the instrument counts its time of test, where the recording has a date. */
  readonly startUs?: number;
  /** Each call reads from the beginning. A record is never reused or changed after it is yielded. */
  records(): AsyncIterable<Stream<Waveform>>;
}

/** The files of one recording, or what may be one. */
interface Candidate {
  path: string;
  reader?: Reader;
  /** By real path, so that a file that is reached twice counts once. */
  parts: Map<string, string>;
  /** Whether one of its files was an argument itself. */
  named: boolean;
  /** The arguments below which it was found. */
  folders: Set<string>;
}

interface Opened {
  path: string;
  partOf?: string;
  files: readonly string[];
  sizeBytes: number;
  recording: Recording;
}

const READABLE = `Crackle reads ${formats.map(({ extensions }) => extensions[0]).join(', ')}, and raw binary with --sample-format.`;
const MAX_PASSED_OVER_NAMED = 5;

/** The recordings in these files and folders: in the order given, and by name within a folder. */
export async function openInputs(
  paths: readonly string[],
  options: InputOptions,
  reporter: Reporter,
): Promise<Source[]> {
  if (options.timeZone !== undefined && !isTimeZone(options.timeZone))
    throw new CrackleError('usage', `There is no time zone "${options.timeZone}". ${TIME_ZONE_ADVICE}`);
  const { candidates, emptyFolders } = await findCandidates(paths, options);
  const opened: Opened[] = [];
  const passedOver: { folders: Set<string>; error: NotARecording }[] = [];
  for (const candidate of candidates) {
    try {
      opened.push(await openCandidate(candidate, options, reporter));
      for (const folder of candidate.folders) emptyFolders.delete(folder);
    } catch (error) {
      if (!(error instanceof NotARecording) || candidate.named) throw error;
      passedOver.push({ folders: candidate.folders, error });
    }
  }
  for (const folder of emptyFolders) {
    const why = passedOver.find(({ folders }) => folders.has(folder))?.error.message ?? READABLE;
    throw badInput(`${folder} holds no recording. ${why}`);
  }
  const doubtful = passedOver.filter(({ error }) => !error.sure);
  for (const { error } of doubtful.slice(0, MAX_PASSED_OVER_NAMED))
    reporter.warn(`passed over ${error.message}`);
  if (doubtful.length > MAX_PASSED_OVER_NAMED) {
    reporter.warn(
      `passed over ${doubtful.length - MAX_PASSED_OVER_NAMED} more files that are no recordings.`,
    );
  }
  const assets = assetNames(opened.map(({ path }) => path));
  const settingsOf = await loadSourceSettings(options);
  return opened.map((one, i) => {
    const asset = options.name ?? assets[i];
    const { wiring, timeZone } = settingsOf(asset);
    // An undeclared channel is refused before any work.
    for (const channel of one.recording.sensors) wiring?.(channel);
    const recording = inZone(one.recording, options.timeZone ?? timeZone, options.writtenMs);
    return sourceOf({ ...one, recording }, { asset, wiring }, options, reporter);
  });
}

/** For each source's name, what the site file says of it, if there is one. */
export async function loadSourceSettings(
  options: InputOptions,
): Promise<(source: string) => Pick<Run, 'wiring'> & { timeZone?: string }> {
  if (options.site === undefined) return () => ({});
  const { loadSite, sensorOn, timeZoneOf } = await import('./site.ts');
  const site = loadSite(options.site);
  return (source) => ({
    wiring: (channel) => sensorOn(site, source, channel),
    timeZone: timeZoneOf(site, source),
  });
}

function inZone(recording: Recording, timeZone?: string, writtenMs?: number): Recording {
  if (!recording.isLocalTime || timeZone === undefined) return recording;
  return { ...recording, startUs: fromLocalUs(recording.startUs, timeZone, writtenMs) };
}

async function findCandidates(
  paths: readonly string[],
  options: InputOptions,
): Promise<{ candidates: Candidate[]; emptyFolders: Set<string> }> {
  const byRecording = new Map<string, Candidate>();
  const emptyFolders = new Set<string>();
  // A folder may hold a file for each hit, and even a module that is loaded takes time to import.
  const readers = new Map<Format | undefined, Reader | undefined>();
  for (const given of paths) {
    const named = !isFolder(given);
    if (!named) emptyFolders.add(given);
    for (const file of named ? [given] : filesBelow(given)) {
      const format = formatOf(file) ?? (named && options.sampleFormat ? RAW : undefined);
      const reader = readers.get(format) ?? (await format?.load());
      readers.set(format, reader);
      const path = reader?.recordingOf?.(file) ?? file;
      const real = realpathSync.native(file);
      const key = path === file ? real : join(realpathSync.native(dirname(path)), basename(path));
      const candidate = byRecording.get(key) ?? { path, reader, parts: new Map(), named, folders: new Set() };
      byRecording.set(key, candidate);
      candidate.parts.set(real, file);
      if (named) candidate.named = true;
      else candidate.folders.add(given);
    }
  }
  return { candidates: [...byRecording.values()], emptyFolders };
}

async function openCandidate(
  candidate: Candidate,
  options: InputOptions,
  reporter: Reporter,
): Promise<Opened> {
  const parts = [...candidate.parts.values()].sort(byName);
  const shown = parts.length === 1 ? parts[0] : candidate.path;
  try {
    if (!candidate.reader) throw new NotARecording(`its format is unknown. ${READABLE}`);
    const recording = await candidate.reader.open(candidate.path, options, about(shown, reporter), parts);
    const files = recording.files ?? parts;
    const sizeBytes = files.reduce((sum, file) => sum + statSync(file).size, 0);
    const path = files.length === 1 ? files[0] : candidate.path;
    return {
      path,
      partOf: path === candidate.path ? undefined : candidate.path,
      files,
      sizeBytes,
      recording,
    };
  } catch (error) {
    const empty = parts.length === 1 && !(error instanceof NotARecording) && statSync(shown).size === 0;
    throw naming(shown, empty ? badInput('it is empty.') : error);
  }
}

function sourceOf(
  { path, partOf, files, sizeBytes, recording }: Opened,
  run: Omit<Run, 'runId'>,
  options: InputOptions,
  reporter: Reporter,
): Source {
  return {
    asset: run.asset,
    path,
    partOf,
    sizeBytes,
    startUs: recording.startUs,
    async *records() {
      try {
        yield* recordsOf(
          recording,
          { ...run, runId: runIdOf(files, options.variables) },
          about(path, reporter),
        );
      } catch (error) {
        throw naming(path, error);
      }
    },
  };
}

/** Names the file in each warning, and gives it once, however many channels or records it holds for. */
function about(path: string, reporter: Reporter): Reporter {
  const said = new Set<string>();
  return {
    ...reporter,
    warn(message) {
      if (!said.has(message)) reporter.warn(`${path}: ${message}`);
      said.add(message);
    },
  };
}

/** Libraries report a damaged file with errors of their own, so every failure of a reader counts as bad input. */
function naming(path: string, error: unknown): CrackleError {
  if (error instanceof NotARecording) return new NotARecording(`${path}: ${error.message}`, error);
  const what = error instanceof CrackleError ? error.message : `it cannot be read (${messageOf(error)}).`;
  return new CrackleError('input', `${path}: ${what}`, { cause: error });
}

/** Finds out how much of a file's content was sent before, under any name. */
import { basename } from 'node:path';
import type { Source } from '../inputs.ts';
import { type Checksum, Checksums } from './checksums.ts';
import { sentByFirstRelease } from './first-release.ts';
import type { RestingFile } from './folder-watch.ts';
import type { NamedFile, SentFile, SentFiles } from './sent-files.ts';
import type { Survey } from './survey.ts';

/** Files that all begin alike, as with a calibration pulse, are not each compared with all the others. */
const COMPARED_LOOKALIKES = 8;

export interface Reading {
  readonly file: RestingFile;
  readonly source: Source;
  readonly found: Survey;
}

/** The first samples of a file, as they were sent. */
export interface SentPart extends Pick<SentFile, 'shiftUs'> {
  readonly name: string;
  readonly sensors: Readonly<Record<string, Checksum>>;
}

export async function recognise(reading: Reading, sent: SentFiles): Promise<SentPart | undefined> {
  const { name, modifiedMs } = reading.file;
  const isRelated = ([other, file]: NamedFile): boolean =>
    basename(other) === basename(name) || file.modifiedMs === modifiedMs;
  const candidates = candidatesFor(reading, sent);
  const checked = new Map<string, Checksums>();
  let best: SentPart | undefined;
  let hasTwin = false;
  for (const [i, candidate] of candidates.entries()) {
    if (i < candidates.length - COMPARED_LOOKALIKES && !isRelated(candidate)) continue;
    const [other, file] = candidate;
    const sensors =
      file.samples === undefined
        ? await sameStart(reading, file, checked)
        : await sentByFirstRelease(reading, file);
    if (!sensors) continue;
    if (file.goneMs === undefined && !isRelated(candidate)) hasTwin = true;
    else if (!best || totalOf(sensors) >= totalOf(best.sensors)) {
      best = { name: other, sensors, shiftUs: file.shiftUs };
    }
  }
  // The same samples beside their first file, with a name and a time of their own, are played anew on purpose.
  const isPlayedAnew = hasTwin && !candidates.some((one) => one[0] === best?.name && isRelated(one));
  return isPlayedAnew ? undefined : best;
}

/** Whether it looks like the start of a second copy of a file that was sent, which cannot be checked yet. */
export function isCopiedAgain({ file: { name }, found }: Reading, sent: SentFiles): boolean {
  return sent
    .withHead(found.head ?? '')
    .filter(([other]) => basename(other) === basename(name))
    .some(([, { sensors = {} }]) => [...found.ends].some(([key, end]) => end < (sensors[key]?.end ?? 0)));
}

/** The likeliest comes last. */
function candidatesFor({ file: { name }, found }: Reading, sent: SentFiles): NamedFile[] {
  const own = sent.get(name);
  const others = [...new Set([found.firstBytes, found.head ?? ''])].flatMap((head) => sent.withHead(head));
  return [...others.filter(([other]) => other !== name), ...(own ? [[name, own] as const] : [])];
}

/** The checksums of a sent file that hold for this one too, if it begins with all of that file's signal. */
async function sameStart(
  { file, source, found }: Reading,
  { sensors = {}, modifiedMs }: SentFile,
  checked: Map<string, Checksums>,
): Promise<SentPart['sensors'] | undefined> {
  const sums = Object.entries(sensors).filter(([key]) => found.ends.has(key));
  const live = sums.filter(([, { isFlat }]) => !isFlat);
  if (sums.length === 0) return undefined;
  // Every file of a dead DAQ has the same samples.
  if (live.length === 0 && (found.head !== null || modifiedMs !== file.modifiedMs)) return undefined;

  const ends = sums.map(([key, { end }]) => [key, end] as const);
  let now = checked.get(String(ends));
  if (!now) {
    now = new Checksums(new Map(ends));
    checked.set(String(ends), now);
    for await (const record of source.records()) if (record.kind === 'waveform') now.add(record);
  }
  const holds = ([key, { end, crc }]: [string, Checksum]): boolean =>
    crc === undefined || (now.of(key)?.end === end && now.of(key)?.crc === crc);
  return live.every(holds) ? Object.fromEntries(sums.filter(holds)) : undefined;
}

function totalOf(sensors: SentPart['sensors']): number {
  return Object.values(sensors).reduce((sum, { end }) => sum + end, 0);
}

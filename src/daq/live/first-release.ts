/** The notes of release 0.1.0, which knew a file by its name, its first bytes and its number of samples. */
import { sampleCount } from '../../records/samples.ts';
import { sensorKey } from '../../records/stream.ts';
import type { Checksum } from './checksums.ts';
import type { Position } from './file-sequence.ts';
import type { Reading } from './recognise.ts';
import type { SentFile, SentFiles } from './sent-files.ts';

interface FirstPosition {
  runId: string;
  file: { name: string; head: string; shiftUs: number; partOf?: string };
  sensors: Record<string, { nextIndex: number; endUs: number; indexShift: number | null }>;
}

/** A stored position in today's form. That release kept in it how much of the last file was sent. */
export function upgradePosition(note: unknown, sent: SentFiles): Position | undefined {
  const stored = note as Position | FirstPosition | undefined;
  if (!stored || !isFirstPosition(stored)) return stored;
  const { name, head, shiftUs, partOf } = stored.file;
  const sensors = Object.entries(stored.sensors);
  const ends = sensors.flatMap(([key, { nextIndex, indexShift }]) =>
    indexShift === null ? [] : [[key, { end: nextIndex - indexShift }] as const],
  );
  const before = sent.get(name);
  // Without its size it is read again, which gives it checksums.
  const modifiedMs = before?.head === head ? before.modifiedMs : undefined;
  if (!before?.sensors)
    sent.set(name, { head, modifiedMs, shiftUs, samples: 0, sensors: Object.fromEntries(ends) });
  return {
    runId: stored.runId,
    file: { shiftUs, partOf, modifiedMs, endUs: Math.max(...sensors.map(([, { endUs }]) => endUs)) },
    sensors: Object.fromEntries(sensors.map(([key, { nextIndex, endUs }]) => [key, { nextIndex, endUs }])),
  };
}

function isFirstPosition(position: Position | FirstPosition): position is FirstPosition {
  return 'name' in position.file;
}

/** What such a note says was sent of a file, if it is that file's. First bytes that are constant tell nothing. */
export async function sentByFirstRelease(
  reading: Reading,
  { head, modifiedMs, sensors, samples = 0 }: SentFile,
): Promise<SentFile['sensors']> {
  const { file, found } = reading;
  const isSameVersion = modifiedMs === undefined || modifiedMs === file.modifiedMs;
  if (head !== found.firstBytes || (found.startsFlat && !isSameVersion)) return undefined;
  return sensors ?? sentSamples(reading, samples);
}

/** Shares out the samples that a note counts among the file's sensors. */
async function sentSamples({ source, found }: Reading, total: number): Promise<Record<string, Checksum>> {
  if (found.isContinuous || total >= found.samples) {
    const share = Math.min(1, total / found.samples);
    return Object.fromEntries([...found.ends].map(([key, end]) => [key, { end: Math.round(end * share) }]));
  }
  const sensors: Record<string, Checksum> = {};
  let left = total;
  for await (const record of source.records()) {
    if (record.kind !== 'waveform') continue;
    left -= sampleCount(record.signal);
    if (left < 0) break;
    sensors[sensorKey(record)] = { end: record.firstSampleIndex + sampleCount(record.signal) };
  }
  return sensors;
}

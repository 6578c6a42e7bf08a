/** Text files: AEwin's exports, or a table from an oscilloscope or a spreadsheet. */
import { extname } from 'node:path';
import { readAt, withFile } from '../bytes.ts';
import type { OpenRecording } from '../recording.ts';
import { describeExport, openExports } from './aewin.ts';
import { open as openCsv } from './csv.ts';
import { open as openRaw } from './raw.ts';

export async function recordingOf(path: string): Promise<string> {
  return (await describeExport(path))?.recording ?? path;
}

export const open: OpenRecording = async (path, options, reporter, parts) => {
  // A .dat file can be anything.
  if (extname(path).toLowerCase() === '.dat' && (options.sampleFormat || (await isBinary(parts[0])))) {
    return openRaw(path, options, reporter, parts);
  }
  const exported = await describeExport(parts[0]);
  return (exported ? openExports : openCsv)(path, options, reporter, parts);
};

async function isBinary(path: string): Promise<boolean> {
  return (await withFile(path, (file) => readAt(file, 0, 1024))).some((byte) => byte < 9);
}

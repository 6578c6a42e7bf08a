/** Text files: AEwin's exports, or a table from an oscilloscope or a spreadsheet. */
import { extname } from 'node:path';
import { bytesAt } from '../file-window.ts';
import type { OpenRecording } from '../recording.ts';
import { openExports } from './aewin.ts';
import { describeExport } from './aewin-header.ts';
import { open as openCsv } from './csv.ts';
import { open as openRaw } from './raw.ts';

export const recordingOf = (path: string): string => describeExport(path)?.recording ?? path;

export const open: OpenRecording = async (path, options, reporter, parts) => {
  // A .dat file can be anything.
  if (extname(path).toLowerCase() === '.dat' && (options.sampleFormat || isBinary(parts[0]))) {
    return openRaw(path, options, reporter, parts);
  }
  return (describeExport(parts[0]) ? openExports : openCsv)(path, options, reporter, parts);
};

function isBinary(path: string): boolean {
  return bytesAt(path, 0, 1024).some((byte) => byte < 9);
}

import { utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { watchFolder } from '../../src/daq/live/watched-folder.ts';
import { silent } from '../../src/reporter.ts';
import { scratchFolder } from './command-line.ts';
import { ofKind } from './drive.ts';
import { countsOf, saveWav } from './recordings.ts';

export const NOON_S = Date.UTC(2026, 5, 1, 12) / 1000;
export const ramp = (from, length = 1000) => Int16Array.from({ length }, (_, i) => from + i);

/** A folder whose notes outlive each watch, as Kafka's do. */
export function watched(input = {}, sampleRateHz = 1e6) {
  const folder = scratchFolder();
  const notes = new Map();
  const records = [];
  const warnings = [];
  return {
    folder,
    notes,
    records,
    warnings,
    counts: (sensor = '1') => countsOf(ofKind(records, 'waveform'), sensor),
    bytes: () => Buffer.concat(ofKind(records, 'waveform').map(({ signal }) => signal.samples)),
    /** In seconds after noon. */
    fileEndsS: () =>
      records.filter(({ untilUs }) => untilUs === null).map(({ timeUs }) => (timeUs - NOON_S * 1e6) / 1e6),
    async save(name, samples, atS) {
      utimesSync(await saveWav(join(folder, name), [samples], sampleRateHz), atS, atS);
    },
    write(name, bytes, atS) {
      writeFileSync(join(folder, name), bytes);
      utimesSync(join(folder, name), atS, atS);
    },
    /** Starts a watch, and stops it at the first note on this file. */
    async until(file, settleS = 0.1) {
      const reporter = { ...silent, warn: (text) => warnings.push(text) };
      const options = {
        ...input,
        folder,
        name: 'blade',
        settleS,
        signal: AbortSignal.timeout(30_000),
        reporter,
      };
      for await (const delivery of watchFolder(options, new Map(notes))) {
        records.push(...delivery.records);
        for (const [key, note] of delivery.notes) {
          if (note === null) notes.delete(key);
          else notes.set(key, JSON.parse(JSON.stringify(note)));
        }
        if (delivery.notes.has(`file ${file}`)) return;
      }
    },
  };
}

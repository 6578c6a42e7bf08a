/** What the history has been given since its last commit, ready to be written. */
import type { AeEvent, Progress } from '../../records/generated.ts';
import { loudestDbOf } from '../../records/loudest.ts';
import { float32Of } from '../../records/samples.ts';
import { originOf } from '../../records/stream.ts';
import { withoutBulk } from '../../records/without-bulk.ts';
import { encodeRecord } from '../../runtime/codec.ts';
import { decibelsOf, peakOf } from '../../signal/decibels.ts';
import { RunChanges } from './runs.ts';
import { LEVELS, LEVELS_TABLE, RESULT_TABLES, type Table } from './tables.ts';

/** A commit of this size takes little memory, and little time beside its rows. */
const FULL = { lineBytes: 8e6, waveformBytes: 24e6 };

export class Pending {
  readonly runs = new RunChanges();
  readonly lines = new Map<Table, string[]>();
  readonly waveforms: { about: object; encoded: Buffer }[] = [];
  #lineBytes = 0;
  #waveformBytes = 0;

  get isFull(): boolean {
    return this.#lineBytes > FULL.lineBytes || this.#waveformBytes > FULL.waveformBytes;
  }

  add(table: Table | undefined, row: object): void {
    if (!table) return;
    const line = JSON.stringify(row);
    this.lines.getOrInsert(table, []).push(line);
    this.#lineBytes += line.length;
  }

  addEvent(event: AeEvent, withWaveform: boolean): void {
    const magnitudeDb = decibelsOf(peakOf(float32Of(event.spectrum)));
    this.add(RESULT_TABLES.get('events'), Object.assign(withoutBulk(event), { magnitudeDb }));
    if (!withWaveform) return;
    const encoded = encodeRecord(event);
    const about = { ...originOf(event), eventId: event.eventId, loudestDb: loudestDbOf(event) };
    this.waveforms.push({ about, encoded });
    this.#waveformBytes += encoded.length;
  }

  /** Only a continuous signal has levels. */
  addLevels(progress: Progress): void {
    if (LEVELS.some((name) => progress[name] !== null)) this.add(LEVELS_TABLE, progress);
  }
}

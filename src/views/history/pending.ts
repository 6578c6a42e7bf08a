/** What the history has been given since its last commit, ready to be written. */
import type { AeEvent, Progress } from '../../records/generated.ts';
import { KINDS } from '../../records/kinds.ts';
import { loudestDbOf } from '../../records/loudest.ts';
import { float32Of } from '../../records/samples.ts';
import { type DataRecord, originOf, sensorKey } from '../../records/stream.ts';
import { withoutBulk } from '../../records/without-bulk.ts';
import { encodeInto, encodeRecord } from '../../runtime/codec.ts';
import { decibelsOf, peakOf } from '../../signal/decibels.ts';
import { RunChanges } from './runs.ts';
import { LEVELS, LEVELS_TABLE, RESULT_TABLES, type Table } from './tables.ts';

/** A commit of this size takes little memory, and little time beside its rows. */
const FULL = { lineBytes: 4e6, waveformBytes: 12e6, seconds: 5000 };
const SLAB_BYTES = 2 ** 20;

export class Pending {
  readonly runs = new RunChanges();
  readonly waveforms: { about: object; encoded: Buffer }[] = [];
  readonly #lines = new Map<Table, string[]>();
  readonly #lastOfSecond = new Map<string, DataRecord>();
  #slab = Buffer.alloc(0);
  #lineBytes = 0;
  #waveformBytes = 0;

  get isFull(): boolean {
    return (
      this.#lineBytes > FULL.lineBytes ||
      this.#waveformBytes > FULL.waveformBytes ||
      this.#lastOfSecond.size > FULL.seconds
    );
  }

  /** JSON lines by table. Take them once. */
  takeLines(): Map<Table, string[]> {
    for (const record of this.#lastOfSecond.values()) this.#addRow(record);
    return this.#lines;
  }

  addResult(record: DataRecord): void {
    if (KINDS[record.kind].sumsUp) {
      const { kind, runId, timeUs } = record as DataRecord & { runId?: string };
      this.#lastOfSecond.set(`${kind} ${sensorKey(record)} ${runId} ${Math.floor(timeUs / 1e6)}`, record);
    } else this.#addRow(record);
  }

  addEvent(event: AeEvent, withWaveform: boolean): void {
    const magnitudeDb = decibelsOf(peakOf(float32Of(event.spectrum)));
    this.#add(RESULT_TABLES.get('events'), Object.assign(withoutBulk(event), { magnitudeDb }));
    if (!withWaveform) return;
    const encoded = this.#encode(event);
    const about = { ...originOf(event), eventId: event.eventId, loudestDb: loudestDbOf(event) };
    this.waveforms.push({ about, encoded });
    this.#waveformBytes += encoded.length;
  }

  /** Only a continuous signal has levels. */
  addLevels(progress: Progress): void {
    if (LEVELS.some((name) => progress[name] !== null)) this.#add(LEVELS_TABLE, progress);
  }

  #addRow(record: DataRecord): void {
    this.#add(RESULT_TABLES.get(KINDS[record.kind].topic), withoutBulk(record));
  }

  #add(table: Table | undefined, row: object): void {
    if (!table) return;
    const line = JSON.stringify(row);
    this.#lines.getOrInsert(table, []).push(line);
    this.#lineBytes += line.length;
  }

  /** Many share one buffer, which saves a copy and an allocation for each. */
  #encode(event: AeEvent): Buffer {
    if (this.#slab.length < SLAB_BYTES / 16) this.#slab = Buffer.allocUnsafeSlow(SLAB_BYTES);
    const encoded = encodeInto(event, this.#slab);
    if (encoded) this.#slab = this.#slab.subarray(encoded.length);
    return encoded ?? encodeRecord(event);
  }
}

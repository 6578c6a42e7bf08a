/**
 * Whole events, with waveform and spectrum, within a budget of disk. They are appended to numbered files, and the
 * database says where each lies. When the budget is full the oldest file goes, less the events that are worth keeping.
 */
import { mkdir, open, readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { AeEvent } from '../../records/generated.ts';
import { decodeRecord } from '../../runtime/codec.ts';
import { rowsFromLines } from './columns.ts';
import type { Database } from './database.ts';

const SEGMENTS_IN_BUDGET = 16;
/** The part of the budget for the events behind alarms and the loudest. The rest holds the latest. */
const KEPT_SHARE = 0.5;
const COPY_BYTES = 4 * 2 ** 20;
const MOVE = { start: 'BIGINT', newSegment: 'INTEGER', newStart: 'BIGINT' };

export interface Place {
  readonly segment: number;
  readonly start: number;
  readonly length: number;
}

export class Waveforms {
  readonly #folder: string;
  readonly #database: Database;
  readonly #budgetBytes: number;
  /** Bytes by segment, the oldest first. */
  readonly #sizes = new Map<number, number>();
  #newest = 0;

  static async open(folder: string, database: Database, budgetBytes: number): Promise<Waveforms> {
    const waveforms = new Waveforms(folder, database, budgetBytes);
    await mkdir(folder, { recursive: true });
    const segments = (await readdir(folder)).map(Number).filter(Number.isInteger);
    for (const segment of segments.sort((a, b) => a - b))
      waveforms.#sizes.set(segment, (await stat(waveforms.#pathOf(segment))).size);
    // The index may name files that someone has deleted. Their numbers are not used again.
    const [{ named }] = await database.rows<{ named: number }>(
      'SELECT coalesce(max(segment), 0) AS named FROM waveform_index',
    );
    waveforms.#newest = Math.max(named + Number(!waveforms.#sizes.has(named)), ...segments);
    return waveforms;
  }

  private constructor(folder: string, database: Database, budgetBytes: number) {
    this.#folder = folder;
    this.#database = database;
    this.#budgetBytes = budgetBytes;
  }

  /** Puts encoded events safely on disk, one call at a time. Until their places are committed, they are just unused bytes. */
  append(events: readonly Buffer[]): { places: Place[]; written: Promise<void> } {
    const places: Place[] = [];
    for (const event of events) {
      if ((this.#sizes.get(this.#newest) ?? 0) >= this.#budgetBytes / SEGMENTS_IN_BUDGET) this.#newest++;
      const start = this.#sizes.get(this.#newest) ?? 0;
      places.push({ segment: this.#newest, start, length: event.length });
      this.#sizes.set(this.#newest, start + event.length);
    }
    const written = this.#write(events, places);
    // The caller may fail before it waits for this.
    written.catch(() => {});
    return { places, written };
  }

  async #write(events: readonly Buffer[], places: readonly Place[]): Promise<void> {
    for (const [segment, own] of Map.groupBy(events, (_, index) => places[index].segment)) {
      await using file = await open(this.#pathOf(segment), 'a');
      const { bytesWritten } = await file.writev(own);
      if (bytesWritten < own.reduce((sum, { length }) => sum + length, 0))
        throw new Error(`${this.#folder} has no room left`);
      await file.datasync();
    }
  }

  /** Null if its file is gone. */
  async read({ segment, start, length }: Place): Promise<AeEvent | null> {
    try {
      await using file = await open(this.#pathOf(segment));
      const { buffer } = await file.read({ buffer: Buffer.alloc(length), position: start });
      return decodeRecord(buffer) as AeEvent;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'ENOENT') return null;
      throw error;
    }
  }

  /** Leaves room for one more segment, as the events that stay are written before their old file goes. */
  async keepToBudget(): Promise<void> {
    const usedBytes = (): number => this.#sizes.values().reduce((sum, bytes) => sum + bytes, 0);
    while (usedBytes() > this.#budgetBytes * (1 - 1 / SEGMENTS_IN_BUDGET)) {
      const [oldest] = this.#sizes.keys();
      if (oldest === this.#newest) this.#newest++;
      await this.#evict(oldest);
    }
  }

  async #evict(segment: number): Promise<void> {
    const moves: string[] = [];
    await using file = await open(this.#pathOf(segment));
    const staying = await this.#worthKeeping(segment);
    // In pieces and through one buffer, so that a large segment is never in memory.
    let buffer = Buffer.alloc(0);
    for (const piece of Map.groupBy(staying, ({ start }) => Math.floor(start / COPY_BYTES)).values()) {
      const [first, last] = [piece[0], piece[piece.length - 1]];
      const bytes = last.start + last.length - first.start;
      if (buffer.length < bytes) buffer = Buffer.allocUnsafe(bytes + COPY_BYTES);
      await file.read({ buffer, length: bytes, position: first.start });
      const events = piece.map(({ start, length }) =>
        buffer.subarray(start - first.start).subarray(0, length),
      );
      const { places, written } = this.append(events);
      await written;
      for (const [index, place] of places.entries())
        moves.push(
          JSON.stringify({ start: piece[index].start, newSegment: place.segment, newStart: place.start }),
        );
    }
    await this.#database.transaction(async (run) => {
      if (moves.length > 0) {
        await run(
          `INSERT INTO waveform_index
           SELECT old.* REPLACE (newSegment AS segment, newStart AS start) FROM waveform_index old
           JOIN (${rowsFromLines(MOVE)}) moves USING (start) WHERE segment = ${segment}`,
          [moves.join('\n')],
        );
      }
      await run(`DELETE FROM waveform_index WHERE segment <= ${segment}`);
    });
    await rm(this.#pathOf(segment));
    this.#sizes.delete(segment);
  }

  /** First the events behind alarms, the latest first. Then each sensor's loudest, its second loudest, and so on. */
  #worthKeeping(segment: number): Promise<Place[]> {
    return this.#database.rows(`
      WITH named AS (
        SELECT keyOf(eventId) AS eventKey, max(seq) AS alarmSeq
        FROM (SELECT unnest(reason.eventIds) AS eventId, seq FROM alarms) GROUP BY ALL),
      ranked AS (
        SELECT segment, start, length, seq, alarmSeq,
          row_number() OVER (PARTITION BY sensorId ORDER BY loudestDb DESC, seq) AS rank
        FROM waveform_index LEFT JOIN named USING (eventKey))
      SELECT segment, start, length FROM ranked
      QUALIFY sum(length) OVER (ORDER BY alarmSeq DESC NULLS LAST, rank, seq ROWS UNBOUNDED PRECEDING)
        <= ${Math.floor(KEPT_SHARE * this.#budgetBytes)} AND segment = ${segment}
      ORDER BY start`);
  }

  #pathOf(segment: number): string {
    return join(this.#folder, String(segment).padStart(8, '0'));
  }
}

import type { Gap, Waveform } from '../../records/generated.ts';
import { originOf, type Stream, sensorKey } from '../../records/stream.ts';

/** Drops what there is no room for, and puts a gap in its place. */
export class Overflow {
  readonly #gaps = new Map<string, Gap>();

  /** What to send for this record. */
  admit(record: Stream<Waveform>, hasRoom: boolean): Stream<Waveform>[] {
    const key = sensorKey(record);
    const gap = this.#gaps.get(key);
    if (!hasRoom && record.kind !== 'end') {
      this.#gaps.set(key, gap ?? { kind: 'gap', ...originOf(record), untilUs: null, reason: 'overflow' });
      return [];
    }
    this.#gaps.delete(key);
    return gap ? [{ ...gap, untilUs: record.timeUs }, record] : [record];
  }
}

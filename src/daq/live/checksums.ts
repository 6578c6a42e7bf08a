/** Checksums of the first samples of each of a file's sensors, by which they are known when they come again. */
import { crc32 } from 'node:zlib';
import type { Waveform } from '../../records/generated.ts';
import { sampleCount } from '../../records/samples.ts';
import { sensorKey } from '../../records/stream.ts';

export interface Checksum {
  /** The file's own index after the last sample that it covers. */
  readonly end: number;
  /** Absent where release 0.1.0 sent the samples. */
  readonly crc?: number;
  /** The samples were all the same: a dead channel, or one that was still to be written. */
  readonly isFlat?: true;
}

export class Checksums {
  readonly #ends: ReadonlyMap<string, number>;
  readonly #sums = new Map<string, { end: number; crc: number; lastSample: Uint8Array }>();

  /** Covers each sensor up to its end. */
  constructor(ends: ReadonlyMap<string, number>) {
    this.#ends = ends;
  }

  /** The last sample is left out until another follows, as a table that is still written can end inside a number. */
  add(record: Waveform): void {
    const { firstSampleIndex, signal } = record;
    const key = sensorKey(record);
    const count = Math.min(sampleCount(signal), (this.#ends.get(key) ?? 0) - firstSampleIndex);
    if (count <= 0) return;
    const size = signal.samples.length / sampleCount(signal);
    const before = this.#sums.get(key);
    const earlier = before ? crc32(before.lastSample, before.crc) : 0;
    const last = (count - 1) * size;
    this.#sums.set(key, {
      end: firstSampleIndex + count,
      crc: last > 0 ? crc32(signal.samples.subarray(0, last), earlier) : earlier,
      lastSample: Buffer.from(signal.samples.subarray(last, last + size)),
    });
  }

  of(sensor: string): Checksum | undefined {
    const sum = this.#sums.get(sensor);
    return sum && { end: sum.end, crc: sum.crc };
  }
}

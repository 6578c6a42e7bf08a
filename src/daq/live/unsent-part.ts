/** Picks from a file's records what is written and was not sent before, and keeps count of it. */
import { withoutFirst } from '../../operators/detection/sequence.ts';
import type { RunEnd, Waveform } from '../../records/generated.ts';
import { sampleCount } from '../../records/samples.ts';
import { originOf, type Stream, sensorKey } from '../../records/stream.ts';
import { type Checksum, Checksums } from './checksums.ts';
import type { SentPart } from './recognise.ts';
import { endOf, type Survey } from './survey.ts';

export class UnsentPart {
  readonly #found: Survey;
  readonly #sent: SentPart['sensors'];
  readonly #checksums: Checksums;
  /** By sensor key, where its samples have ended so far. */
  readonly #ends = new Map<string, RunEnd>();
  /** Markers count from the first new sample to the last written one. */
  #hasBegun: boolean;
  #hasBrokenOff = false;

  constructor(found: Survey, sent?: SentPart) {
    this.#found = found;
    this.#sent = sent?.sensors ?? {};
    this.#checksums = new Checksums(found.ends);
    this.#hasBegun = !sent;
  }

  /** Takes each of the file's records in turn. */
  of(record: Stream<Waveform>): Stream<Waveform>[] {
    const key = sensorKey(record);
    if (record.kind !== 'waveform') {
      if (!this.#hasBegun) return [];
      if (record.kind !== 'end') return this.#hasBrokenOff ? [] : [record];
      const reached = this.#ends.get(key);
      this.#ends.delete(key);
      return [this.#hasBrokenOff && reached ? reached : record];
    }
    this.#checksums.add(record);
    const count = sampleCount(record.signal);
    const from = Math.max(0, (this.#sent[key]?.end ?? 0) - record.firstSampleIndex);
    const to = Math.min(count, (this.#found.ends.get(key) ?? 0) - record.firstSampleIndex);
    if (to < count) this.#hasBrokenOff = true;
    if (from >= to) return [];
    this.#hasBegun = true;
    // A hit is of use only whole, and its own padding looks like unwritten zeros.
    const part = record.trigger ? record : withoutFirst(firstOf(record, to), from);
    this.#ends.set(key, { kind: 'end', ...originOf(part), timeUs: endOf(part) });
    return [part];
  }

  /** The ends that are still due, for a file that cannot be read any further. */
  breakOff(): RunEnd[] {
    return [...this.#ends.values()];
  }

  /** All that has been sent of the file by now. */
  checksums(): Record<string, Checksum> {
    const sums = { ...this.#sent };
    for (const key of this.#found.ends.keys()) {
      const sum = this.#checksums.of(key);
      if (sum && sum.end >= (sums[key]?.end ?? 0))
        sums[key] = this.#found.flat.has(key) ? { ...sum, isFlat: true } : sum;
    }
    return sums;
  }
}

function firstOf(chunk: Waveform, count: number): Waveform {
  const { signal } = chunk;
  const samples = signal.samples.subarray(0, (count * signal.samples.length) / sampleCount(signal));
  return { ...chunk, signal: { ...signal, samples } };
}

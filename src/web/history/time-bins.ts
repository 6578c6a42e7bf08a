/** Named series over event time, in a fixed number of bins. Records may come in any order. */

export type Merge = 'sum' | 'max';

/** Bins of one width, side by side. */
export interface Binned {
  readonly startUs: number;
  readonly widthUs: number;
  readonly length: number;
  /** Null for a bin to which nothing was added. */
  values(name: string): (number | null)[];
}

interface BinSettings {
  readonly bins: number;
  readonly widthUs: number;
  /** When time outgrows the bins: double their width and keep everything, or drop the oldest. */
  readonly whenFull: 'widen' | 'slide';
}

interface Series {
  readonly merge: Merge;
  /** A ring over the bins' numbers, with NaN where a bin is empty. */
  readonly ring: Float64Array;
}

export class TimeBins {
  readonly #bins: number;
  readonly #slides: boolean;
  readonly #series = new Map<string, Series>();
  #widthUs: number;
  /** The numbers of the first and last bin, counted from time 0. */
  #first = Number.POSITIVE_INFINITY;
  #last = Number.NEGATIVE_INFINITY;

  constructor({ bins, widthUs, whenFull }: BinSettings) {
    this.#bins = bins;
    this.#widthUs = widthUs;
    this.#slides = whenFull === 'slide';
  }

  add(timeUs: number, name: string, merge: Merge, value: number): void {
    if (!this.reach(timeUs)) return;
    let series = this.#series.get(name);
    if (!series) {
      series = { merge, ring: new Float64Array(this.#bins).fill(Number.NaN) };
      this.#series.set(name, series);
    }
    const slot = this.#slot(Math.floor(timeUs / this.#widthUs));
    series.ring[slot] = merged(merge, series.ring[slot], value);
  }

  /** Makes room for this time. False if the bins have slid past it. */
  reach(timeUs: number): boolean {
    let bin = Math.floor(timeUs / this.#widthUs);
    if (this.#slides) {
      if (bin <= this.#last - this.#bins) return false;
      this.#dropBefore(bin - this.#bins + 1);
    }
    while (Math.max(this.#last, bin) - Math.min(this.#first, bin) >= this.#bins) {
      this.#widen();
      bin = Math.floor(timeUs / this.#widthUs);
    }
    this.#first = Math.min(this.#first, bin);
    this.#last = Math.max(this.#last, bin);
    return true;
  }

  forget(name: string): void {
    this.#series.delete(name);
  }

  /** Joins neighbours until about `atMost` are left. Their edges stay put as time moves on. */
  read(atMost = this.#bins): Binned {
    const used = Math.max(0, this.#last - this.#first + 1);
    const factor = 2 ** Math.max(0, Math.ceil(Math.log2(used / atMost)));
    const first = used > 0 ? Math.floor(this.#first / factor) : 0;
    const length = used > 0 ? Math.floor(this.#last / factor) - first + 1 : 0;
    const widthUs = this.#widthUs * factor;
    const values = (name: string): (number | null)[] => {
      const joined = new Array<number>(length).fill(Number.NaN);
      const series = this.#series.get(name);
      for (let bin = this.#first; series && bin <= this.#last; bin++) {
        const at = Math.floor(bin / factor) - first;
        joined[at] = merged(series.merge, joined[at], series.ring[this.#slot(bin)]);
      }
      return joined.map((value) => (Number.isNaN(value) ? null : value));
    };
    return { startUs: first * widthUs, widthUs, length, values };
  }

  #dropBefore(oldest: number): void {
    for (let bin = this.#first; bin < oldest && bin <= this.#last; bin++) {
      for (const { ring } of this.#series.values()) ring[this.#slot(bin)] = Number.NaN;
    }
    if (this.#first < oldest) this.#first = oldest;
  }

  #widen(): void {
    for (const { merge, ring } of this.#series.values()) {
      const narrow = ring.slice();
      ring.fill(Number.NaN);
      for (let bin = this.#first; bin <= this.#last; bin++) {
        const slot = this.#slot(Math.floor(bin / 2));
        ring[slot] = merged(merge, ring[slot], narrow[this.#slot(bin)]);
      }
    }
    this.#first = Math.floor(this.#first / 2);
    this.#last = Math.floor(this.#last / 2);
    this.#widthUs *= 2;
  }

  #slot(bin: number): number {
    return bin - this.#bins * Math.floor(bin / this.#bins);
  }
}

function merged(merge: Merge, held: number, added: number): number {
  if (Number.isNaN(held)) return added;
  if (Number.isNaN(added)) return held;
  return merge === 'sum' ? held + added : Math.max(held, added);
}

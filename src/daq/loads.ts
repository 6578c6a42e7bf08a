/** How far back a late reading is moved, so that a damaged file cannot make the sorting slow. */
const MAX_DISORDER = 1000;

/** Readings of the load, each of which holds until the next. */
export class Loads {
  readonly #timesUs: number[] = [];
  readonly #values: number[] = [];

  get values(): readonly number[] {
    return this.#values;
  }

  /** Readings may come a little out of order. */
  add(offsetUs: number, value: number): void {
    let at = this.#timesUs.length;
    while (at > 0 && this.#timesUs[at - 1] > offsetUs && this.#timesUs.length - at < MAX_DISORDER) at--;
    this.#timesUs.splice(at, 0, offsetUs);
    this.#values.splice(at, 0, value);
  }

  at(offsetUs: number): number | undefined {
    let [low, high] = [0, this.#timesUs.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.#timesUs[middle] <= offsetUs) low = middle + 1;
      else high = middle;
    }
    return this.#values[low - 1];
  }
}

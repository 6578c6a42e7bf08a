/** A column of times: the rate that it implies, and where it skips. */
export interface Spacing {
  step: number;
  /** Whether the times were written with too few digits to tell each sample from the next. */
  coarse: boolean;
}

/** Nothing if the times do not rise evenly. Steps across gaps are left out of the mean. */
export function spacingOf(times: ArrayLike<number>): Spacing | undefined {
  const steps = new Float64Array(Math.max(0, times.length - 1)).map((_, i) => times[i + 1] - times[i]);
  const rising = steps.filter((step) => step > 0).sort();
  const usual = rising[rising.length >> 1];
  const falls = steps.filter((step) => !(step >= 0)).length;
  if (usual === undefined || falls > steps.length / 100) return undefined;
  // Rounding spreads steps over neighbouring multiples of the last digit, and does so often.
  const off = steps.filter((step) => Math.abs(step - usual) > usual / 4).length;
  const coarse = off > Math.max(2, steps.length / 50);
  const even = steps.filter((step) => step >= 0 && step < (coarse ? 2.5 : 1.5) * usual);
  const step = even.reduce((sum, one) => sum + one, 0) / even.length;
  let drift = 0;
  for (const one of even) {
    drift += one - step;
    if (Math.abs(drift) > 2 * usual) return undefined;
  }
  if (even.length < 0.9 * steps.length) return undefined;
  // The rounding of the two ends is shared by all steps between them.
  const rounding = even.reduce((most, one) => Math.max(most, Math.abs(one - step)), 0);
  return { step: 1 / simplest(1 / step, (2 * rounding) / even.length / step + 1e-7), coarse };
}

/** The value with the fewest digits within a relative tolerance, in itself or in its inverse. */
export function simplest(value: number, tolerance: number): number {
  for (let digits = 1; digits < 12; digits++) {
    const candidates = [Number(value.toPrecision(digits)), 1 / Number((1 / value).toPrecision(digits))];
    const close = candidates.find((candidate) => Math.abs(candidate / value - 1) <= tolerance);
    if (close) return close;
  }
  return value;
}

/** Follows a column of times row by row. */
export class Clock {
  readonly #step: number;
  #coarse: boolean;
  #last = Number.NaN;
  #expected = Number.NaN;

  constructor({ step, coarse }: Spacing) {
    this.#step = step;
    this.#coarse = coarse;
  }

  /**
   * The rows between the jumps in every `stride`th value from `first`. Each run comes with the number of samples
   * that are missing after it, which is negative where time runs backwards.
   */
  runsIn(
    values: Float64Array,
    first: number,
    stride: number,
  ): { from: number; to: number; skipped: number }[] {
    const runs = [];
    let from = 0;
    for (let at = first, row = 0; at < values.length; at += stride, row++) {
      const skipped = this.#skippedBefore(values[at]);
      if (skipped === 0) continue;
      runs.push({ from, to: row, skipped });
      from = row;
    }
    return [...runs, { from, to: values.length / stride, skipped: 0 }];
  }

  #skippedBefore(time: number): number {
    const jump = time - this.#last;
    const late = time - this.#expected;
    // Scientific notation loses digits as the time grows.
    if (jump === 0) this.#coarse = true;
    const rounding = this.#coarse && (jump < 2.5 * this.#step || late < 0.9 * jump);
    const skipped =
      jump < 0 ? -1 : jump > 1.5 * this.#step && !rounding ? Math.round(jump / this.#step) - 1 : 0;
    this.#expected = (this.#coarse && skipped === 0 && this.#expected ? this.#expected : time) + this.#step;
    this.#last = time;
    return skipped;
  }
}

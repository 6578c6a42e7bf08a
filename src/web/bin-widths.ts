/** Widths of time that people count in, in microseconds. */
const DECIMAL = [0, 1, 2, 3, 4, 5, 6].flatMap((power) => [1, 2, 5].map((digit) => digit * 10 ** power));
const SECONDS = [10, 30, 60, 120, 300, 600, 1800];
const HOURS = [1, 2, 3, 6, 12, 24, 48, 168, 336, 672, 2688, 10_752];
const WIDTHS_US = [
  ...DECIMAL,
  ...SECONDS.map((seconds) => seconds * 1e6),
  ...HOURS.map((hours) => hours * 3600e6),
];

/** The narrowest that cuts a span into no more than this many bins, each made of whole finer ones. */
export function binWidthUs(spanUs: number, bins: number, finerUs = 1): number {
  const fits = WIDTHS_US.find((widthUs) => widthUs % finerUs === 0 && widthUs * bins >= spanUs);
  return fits ?? finerUs * Math.ceil(spanUs / bins / finerUs);
}

/** No recording lasts ten years, and none was made before 1980. */
const DATED_FROM_S = 10 * 365 * 86_400;

/** Event time counts from the epoch, or from 0 when the input has no date. */
export function isDated(timeS: number): boolean {
  return timeS >= DATED_FROM_S;
}

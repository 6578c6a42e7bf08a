/** Event time counts microseconds from the epoch, or from 0 when the input has no date. */

/** No undated recording lasts a year. */
export const UNDATED_SPAN_US = 365 * 86_400e6;
const DATE = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d)?)(\.\d+)?\s*(Z|[+-]\d\d:?\d\d)?)?$/i;

/** Microseconds from the epoch for a date in ISO order, which is UTC unless it says otherwise. */
export function isoTimeUs(text: string): number | undefined {
  const [, day, clock = '00:00', fraction = '0', zone = 'Z'] = text.match(DATE) ?? [];
  const timeMs = Date.parse(`${day}T${clock}${zone.toUpperCase()}`);
  // Date.parse would take 30 February as a day in March.
  if (Number.isNaN(timeMs) || !new Date(day).toISOString().startsWith(day)) return undefined;
  return timeMs * 1000 + Math.round(Number(fraction) * 1e6);
}

/** ISO 8601 in UTC, to the microsecond. Null for a time that is no date. */
export function isoTimeOf(timeUs: number): string | null {
  if (!isDate(timeUs)) return null;
  const microseconds = timeUs % 1000;
  const text = new Date((timeUs - microseconds) / 1000).toISOString();
  return `${text.slice(0, -1)}${String(microseconds).padStart(3, '0')}Z`;
}

/** An event time as a user gives it: a date, or seconds. */
export function eventTimeUsOf(text: string): number | undefined {
  return /^\d+(\.\d+)?$/.test(text) ? Math.round(Number(text) * 1e6) : isoTimeUs(text);
}

/** Whether an event time counts from the epoch, and not from the start of a recording. */
export function isDate(timeUs: number): boolean {
  return timeUs >= UNDATED_SPAN_US;
}

/** Whether a sensor's clock has been set back. Its records may be out of order by up to a second without that. */
export function hasSteppedBack(timeUs: number, reachedUs: number): boolean {
  return timeUs < reachedUs - 1_000_000;
}

/** An event time in words. */
export function timeText(timeUs: number): string {
  const date = new Date(timeUs / 1000);
  return !isDate(timeUs) || Number.isNaN(date.getTime()) ? `${timeUs / 1e6} s` : date.toISOString();
}

/**
 * Microseconds from the epoch for a date in English or in ISO order. Instruments note the wall clock without a
 * zone; that is read as UTC, whatever this machine's zone, and `inputs.ts` then applies the source's.
 */
export function epochUsOf(dateAndTime: string, zone = 'Z'): number | undefined {
  // 01/03/2019 is left alone, as it may be in January or in March.
  if (!/\d{4}-\d\d-\d\d|\b(jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)/i.test(dateAndTime))
    return undefined;
  const ms = Date.parse(`${dateAndTime.trim()} ${zone}`);
  return Number.isNaN(ms) ? undefined : ms * 1000;
}

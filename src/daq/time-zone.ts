/** The time zone of a DAQ that writes local time: an IANA name, or a fixed offset such as +02:00. */
const OFFSET = /^(?:UTC|GMT)?([+-])(\d\d?)(?::?([0-5]\d))?(?::([0-5]\d))?$/i;
const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;

export const TIME_ZONE_ADVICE = 'Give an IANA name such as Europe/Berlin, or an offset such as +02:00.';

export function isTimeZone(zone: string): boolean {
  try {
    return Math.abs(offsetsOf(zone)(0)) <= 18 * HOUR_MS;
  } catch {
    return false;
  }
}

/**
 * The instant at which a zone's clocks showed a time, which is given as if it were UTC. The hour that comes twice
 * when summer time ends counts as the first, unless `writtenMs` is past the second.
 */
export function fromLocalUs(localUs: number, zone: string, writtenMs = Number.NEGATIVE_INFINITY): number {
  const offsetAt = offsetsOf(zone);
  const localMs = Math.floor(localUs / 1000);
  const [before, after] = [offsetAt(localMs - DAY_MS), offsetAt(localMs + DAY_MS)];
  const holds = (offsetMs: number): boolean => offsetAt(localMs - offsetMs) === offsetMs;
  // The two readings are an hour apart, so the file's time may be a little early.
  const isAfter = holds(after) && (!holds(before) || writtenMs > localMs - after - HOUR_MS / 60);
  return localUs - 1000 * (isAfter ? after : before);
}

/** How far a zone is ahead of UTC at each instant, in ms. */
function offsetsOf(zone: string): (atMs: number) => number {
  // Node 20 knows zones only by name.
  if (OFFSET.test(zone)) return () => offsetMsOf(zone);
  const format = new Intl.DateTimeFormat('en', { timeZone: zone, timeZoneName: 'longOffset' });
  return (atMs) =>
    offsetMsOf(format.formatToParts(atMs).find(({ type }) => type === 'timeZoneName')?.value ?? '');
}

/** Intl writes an offset of zero as a bare GMT. */
function offsetMsOf(text: string): number {
  const [, sign, hours = 0, minutes = 0, seconds = 0] = OFFSET.exec(text) ?? [];
  return (sign === '-' ? -1000 : 1000) * (3600 * Number(hours) + 60 * Number(minutes) + Number(seconds));
}

/** The time zone of a DAQ that writes local time: an IANA name, or a fixed offset such as +02:00 or UTC-8. */
const OFFSET = /^(?:UTC|GMT)?([+-])(\d\d?)(?::?([0-5]\d))?$/i;
const HOUR_NS = 3600e9;

export const TIME_ZONE_ADVICE = 'Give an IANA name such as Europe/Berlin, or an offset such as +02:00.';

export function isTimeZone(zone: string): boolean {
  try {
    return Math.abs(new Temporal.ZonedDateTime(0n, idOf(zone)).offsetNanoseconds) <= 18 * HOUR_NS;
  } catch {
    return false;
  }
}

/**
 * The instant at which a zone's clocks showed a time, which is given as if it were UTC. The hour that comes twice
 * when summer time ends counts as the first, unless `writtenMs` is past the second.
 */
export function fromLocalUs(localUs: number, zone: string, writtenMs = Number.NEGATIVE_INFINITY): number {
  const localMs = Math.floor(localUs / 1000);
  const shown = Temporal.Instant.fromEpochMilliseconds(localMs).toZonedDateTimeISO('UTC').toPlainDateTime();
  const firstMs = shown.toZonedDateTime(idOf(zone)).epochMilliseconds;
  const secondMs = shown.toZonedDateTime(idOf(zone), { disambiguation: 'later' }).epochMilliseconds;
  // The two readings are an hour apart, so the file's time may be a minute early.
  return localUs + 1000 * ((writtenMs > secondMs - 60_000 ? secondMs : firstMs) - localMs);
}

/** Temporal takes an offset only with two digits of hours, and no prefix. */
function idOf(zone: string): string {
  return zone.replace(
    OFFSET,
    (_, sign, hours, minutes = '00') => `${sign}${hours.padStart(2, '0')}:${minutes}`,
  );
}

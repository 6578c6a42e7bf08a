/** The library keeps what an OPC UA time has below a millisecond in a property of its Date. */
export type PreciseDate = Date & { picoseconds?: number };

export function dateOf(timeUs: number): PreciseDate {
  const timeMs = Math.floor(timeUs / 1000);
  return Object.assign(new Date(timeMs), { picoseconds: (timeUs - 1000 * timeMs) * 1e6 });
}

/** Undefined for the start of 1601, by which a client leaves a time out. */
export function timeUsOf(date: PreciseDate | null): number | undefined {
  if (!date || date.getTime() <= Date.UTC(1601, 0, 1)) return undefined;
  return date.getTime() * 1000 + Math.round((date.picoseconds ?? 0) / 1e6);
}

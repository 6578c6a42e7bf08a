const WINDOW_S = 60;

/** Events over the last minute of event time, counted by the second. */
export interface EventRate {
  /** Where the run began, or as much of it as was seen. */
  readonly fromS: number;
  readonly counts: [second: number, events: number][];
}

export function newEventRate(timeUs: number): EventRate {
  return { fromS: Math.floor(timeUs / 1e6), counts: [] };
}

export function countEvent({ counts }: EventRate, timeUs: number): void {
  const second = Math.floor(timeUs / 1e6);
  const last = counts.at(-1);
  if (last && last[0] >= second) last[1]++;
  else counts.push([second, 1]);
  if (counts.length > WINDOW_S + 1) counts.shift();
}

/** A run that is younger than the window is averaged over its own length. */
export function eventsPerMinute({ fromS, counts }: EventRate, timeUs: number): number {
  const nowS = timeUs / 1e6;
  const startS = Math.max(fromS, Math.floor(nowS) - WINDOW_S);
  const events = counts.reduce((sum, [second, count]) => (second >= startS ? sum + count : sum), 0);
  return (60 * events) / Math.max(nowS - startS, 1);
}

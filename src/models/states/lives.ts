/** Where each training event lies in the life of its sensor's structure. */
import type { AeEvent } from '../../records/generated.ts';
import { sensorKey } from '../../records/stream.ts';

/** A sensor's loudest event is taken for the break if it comes after this share of the last run. */
const BREAK_AFTER = 3 / 4;

type Event = Pick<AeEvent, 'asset' | 'sensor' | 'runId' | 'timeUs' | 'amplitudeDb'>;

interface Life {
  events: number;
  run: { id: string; firstUs: number; lastUs: number };
  loudest: Pick<Event, 'runId' | 'timeUs' | 'amplitudeDb'> & { ordinal: number };
}

export class Lives {
  readonly #lives = new Map<string, Life>();

  /** Returns how many of its sensor's events came before this one. */
  add({ asset, sensor, runId, timeUs, amplitudeDb }: Event): number {
    const key = sensorKey({ asset, sensor });
    const before = this.#lives.get(key);
    const ordinal = before?.events ?? 0;
    const firstUs = before?.run.id === runId ? before.run.firstUs : timeUs;
    const isLoudest = !before || amplitudeDb > before.loudest.amplitudeDb;
    this.#lives.set(key, {
      events: ordinal + 1,
      run: { id: runId, firstUs, lastUs: timeUs },
      loudest: isLoudest ? { runId, timeUs, amplitudeDb, ordinal } : before.loudest,
    });
    return ordinal;
  }

  /** From 0 to 1, by the count of events. Null after a break, whose faint echoes would hide that it came last. */
  shareAt(event: Pick<Event, 'asset' | 'sensor'>, ordinal: number): number | null {
    const life = this.#lives.get(sensorKey(event));
    if (!life) return null;
    const { events, run, loudest } = life;
    const hasBroken =
      loudest.runId === run.id && loudest.timeUs - run.firstUs > BREAK_AFTER * (run.lastUs - run.firstUs);
    const length = hasBroken ? loudest.ordinal + 1 : events;
    return ordinal < length ? (ordinal + 1) / length : null;
  }
}

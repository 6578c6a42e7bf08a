/**
 * A bounded choice among any number of events: an even sample, the loudest, the latest, and those that an alarm
 * names. The sample is drawn by a hash of the id, so every topic's record of an event gets the same answer.
 */

export interface Sampled {
  readonly eventId: string;
  readonly timeUs: number;
  readonly amplitudeDb: number;
}

export interface Quota {
  readonly even: number;
  readonly loudest: number;
  readonly latest: number;
}

/** How far the sample outgrows its quota between two trims, which spreads their cost. */
const SLACK = 1.5;

export class EventSample<Item extends Sampled> {
  readonly #quota: () => Quota;
  readonly #pinned: Pick<ReadonlySet<string>, 'has'>;
  readonly #items = new Map<string, Item>();
  #trimAt = 0;
  #share = 1;
  #loudAboveDb = Number.NEGATIVE_INFINITY;
  #completeAfterUs = Number.NEGATIVE_INFINITY;

  /** The quota may shrink, as more sensors share the memory. */
  constructor(quota: () => Quota, pinned: Pick<ReadonlySet<string>, 'has'>) {
    this.#quota = quota;
    this.#pinned = pinned;
  }

  /** The share of all events that is in the even sample. */
  get share(): number {
    return this.#share;
  }

  /** Every event after this time is held. */
  get completeAfterUs(): number {
    return this.#completeAfterUs;
  }

  get(eventId: string): Item | undefined {
    return this.#items.get(eventId);
  }

  /** The item of this event, which `make` makes if it is new. Undefined if the event is not among the chosen. */
  admit({ eventId, timeUs, amplitudeDb }: Sampled, make: () => Item): Item | undefined {
    const held = this.#items.get(eventId);
    if (held) return held;
    const isLatest = timeUs > this.#completeAfterUs && this.#quota().latest > 0;
    if (!(isLatest || amplitudeDb > this.#loudAboveDb || this.#isKept(eventId))) return undefined;
    const item = make();
    this.#items.set(eventId, item);
    if (this.#items.size > this.#trimAt) this.trim();
    return item;
  }

  /** What stands for the whole time, in order. The latest are left out, as they would look like a burst. */
  overall(): Item[] {
    const stands = ({ eventId, amplitudeDb }: Item): boolean =>
      amplitudeDb > this.#loudAboveDb || this.#isKept(eventId);
    const items = new Set([...this.#items.values()].filter(stands)).add(this.#byLoudness()[0]);
    return this.#items.size > 0 ? [...items].sort(byTime) : [];
  }

  after(timeUs: number): Item[] {
    return [...this.#items.values()].filter((item) => item.timeUs > timeUs).sort(byTime);
  }

  trim(): void {
    const { even, loudest, latest } = this.#quota();
    const items = this.#byLoudness();
    const draws = new Float64Array(items.map(({ eventId }) => drawOf(eventId)));
    this.#share = Math.min(this.#share, draws.toSorted()[even] ?? 1);
    this.#loudAboveDb = Math.max(this.#loudAboveDb, items[loudest]?.amplitudeDb ?? this.#loudAboveDb);
    const timesUs = new Float64Array(items.map(({ timeUs }) => timeUs)).sort();
    this.#completeAfterUs = Math.max(this.#completeAfterUs, timesUs.at(-1 - latest) ?? this.#completeAfterUs);
    for (let rank = loudest; rank < items.length; rank++) {
      const { eventId, timeUs } = items[rank];
      const stays = draws[rank] < this.#share || timeUs > this.#completeAfterUs || this.#pinned.has(eventId);
      if (!stays) this.#items.delete(eventId);
    }
    this.#trimAt = SLACK * Math.max(this.#items.size, even + loudest + latest);
  }

  #isKept(eventId: string): boolean {
    return drawOf(eventId) < this.#share || this.#pinned.has(eventId);
  }

  #byLoudness(): Item[] {
    return [...this.#items.values()].sort((a, b) => b.amplitudeDb - a.amplitudeDb);
  }
}

function byTime(a: Sampled, b: Sampled): number {
  return a.timeUs - b.timeUs;
}

/** A number in [0, 1): FNV-1a, then MurmurHash3's finaliser, because ids differ only in their last digits. */
function drawOf(eventId: string): number {
  let hash = 0x811c9dc5;
  for (let i = 0; i < eventId.length; i++) hash = Math.imul(hash ^ eventId.charCodeAt(i), 0x01000193);
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return ((hash ^ (hash >>> 16)) >>> 0) / 2 ** 32;
}

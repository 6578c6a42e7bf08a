/** The past of a plant or a run, in memory that does not grow with the number of events. */
import { LRUCache } from 'lru-cache';
import type { Alarm, Location } from '../../records/generated.ts';
import { type StreamRecord, sensorKey } from '../../records/stream.ts';
import type { SensorName } from '../views.ts';
import { EventSample, type Quota } from './event-sample.ts';
import { SensorHistory } from './sensor-history.ts';

const MAX_HITS_PER_SENSOR = 8000;
const MAX_PINNED_EVENTS = 600;
const MAX_ALARMS = 500;

/** How many events all sensors together keep. */
export interface Budget {
  readonly hits: number;
  /** Those that keep their waveform and spectrum, at about 4 KB each. */
  readonly traces: number;
  /** The part of each that goes to the latest events. */
  readonly latestShare: number;
}

interface Sources {
  readonly sample: EventSample<Location>;
  /** Sources by the sensor that they reached first. */
  readonly zones: Map<string, number>;
}

export class History {
  alarmsRaised = 0;
  readonly sources = new Map<string, Sources>();
  /** The last index of each asset. */
  readonly damage = new Map<string, number>();
  readonly #sensors = new Map<string, { name: SensorName; history: SensorHistory }>();
  readonly #pinned = new LRUCache<string, true>({ max: MAX_PINNED_EVENTS });
  readonly #alarms = new LRUCache<string, Alarm>({ max: MAX_ALARMS });
  readonly #budget: Budget;

  constructor(budget: Budget) {
    this.#budget = budget;
  }

  get sensors(): SensorName[] {
    return [...this.#sensors.values()].map(({ name }) => name);
  }

  /** The latest occurrences of alarms, each in its last state, the one that changed last first. */
  get alarms(): Alarm[] {
    return [...this.#alarms.values()];
  }

  add(record: StreamRecord): void {
    if (record.kind === 'location') this.#addLocation(record);
    else if (record.kind === 'alarm') this.#addAlarm(record);
    else if (record.kind === 'damage') this.damage.set(record.asset, record.index);
    else if (record.kind === 'condition') this.of(record).rules.set(record.rule, record);
    else if (record.kind !== 'command') this.of(record).add(record);
  }

  /** A sensor's history, which is made if it is new. */
  of({ asset, sensor }: SensorName): SensorHistory {
    const key = sensorKey({ asset, sensor });
    const known = this.#sensors.get(key);
    if (known) return known.history;
    const history = new SensorHistory(
      { hits: () => this.#quota(this.#budget.hits), traces: () => this.#quota(this.#budget.traces) },
      this.#pinned,
    );
    this.#sensors.set(key, { name: { asset, sensor }, history });
    if (Number.isInteger(Math.log2(this.#sensors.size))) this.trim();
    return history;
  }

  /** Brings every sensor down to its part of the budget. */
  trim(): void {
    for (const { history } of this.#sensors.values()) {
      history.hits.trim();
      history.traces.trim();
    }
    for (const { sample } of this.sources.values()) sample.trim();
  }

  #addAlarm(alarm: Alarm): void {
    if (alarm.occurrence === 0) return;
    const keyOf = (occurrence: number): string => JSON.stringify([alarm.asset, alarm.rule, occurrence]);
    // An alarm that was raised again while it stood ends all those occurrences when it clears.
    for (let occurrence = alarm.occurrence - 1; !alarm.active; occurrence--) {
      const earlier = this.#alarms.get(keyOf(occurrence));
      if (!earlier?.active) break;
      this.#alarms.set(keyOf(occurrence), { ...earlier, active: false, state: alarm.state });
    }
    this.#alarms.set(keyOf(alarm.occurrence), alarm);
    if (alarm.change === 'raised') this.alarmsRaised++;
    for (const eventId of alarm.reason.eventIds) this.#pinned.set(eventId, true);
  }

  #addLocation(location: Location): void {
    const sources = this.sources.get(location.asset) ?? {
      sample: new EventSample<Location>(
        () => ({ ...this.#quota(this.#budget.hits), latest: 0 }),
        this.#pinned,
      ),
      zones: new Map(),
    };
    this.sources.set(location.asset, sources);
    sources.zones.set(location.sensor, (sources.zones.get(location.sensor) ?? 0) + 1);
    if (location.method !== 'zone') sources.sample.admit(location, () => location);
  }

  #quota(total: number): Quota {
    const own = Math.min(MAX_HITS_PER_SENSOR, total / Math.max(1, this.#sensors.size));
    const latest = Math.ceil(own * this.#budget.latestShare);
    const loudest = Math.ceil(Math.min(own / 5, 40));
    return { latest, loudest, even: Math.max(0, Math.ceil(own - latest - loudest)) };
  }
}

/** Turns the faults that are found into few alarms: one for each cause, which cannot chatter. */
import { nextAlarm } from '../models/alarm-lifecycle.ts';
import { HEALTH_RULES, type HealthRule } from '../views/current/health-rules.ts';
import type { AssetView, Plant } from '../views/current/plant.ts';

/** What is wrong, by the name of the sensor or stage. */
export type Faults = ReadonlyMap<string, string>;

/** The sensors of one source fail within this time of each other, and are named together. */
const GATHER_MS = 1000;
/** An alarm that nobody has acknowledged yet is raised again for further faults at most this often. */
const RAISE_AGAIN_MS = 60_000;
const MAX_NAMED = 8;

export class HealthAlarms {
  readonly #plant: Plant;
  readonly #offDelayMs: number;
  /** Since when each alarm has differed from what is found. */
  readonly #pending = new Map<string, number>();

  constructor(plant: Plant, offDelayMs: number) {
    this.#plant = plant;
    this.#offDelayMs = offDelayMs;
  }

  /** Brings an alarm into line with what is found, once that has lasted. */
  settle(view: AssetView, rule: HealthRule, faults: Faults, nowMs: number, onDelayMs = GATHER_MS): void {
    const previous = view.alarms.get(rule);
    const active = faults.size > 0;
    // A sensor that has long been dead must not hide the next one.
    const named = view.faulty.get(rule) ?? [];
    const mayRepeat =
      previous?.state !== 'unacknowledged' || nowMs - previous.raisedUs / 1000 > RAISE_AGAIN_MS;
    const hasGrown = mayRepeat && [...faults.keys()].some((name) => !named.includes(name));
    const key = JSON.stringify([view.asset, rule]);

    if (active === (previous?.active ?? false) && !hasGrown) {
      this.#pending.delete(key);
      const stillFaulty = named.filter((name) => faults.has(name));
      if (active) view.faulty.set(rule, stillFaulty);
      return;
    }
    const sinceMs = this.#pending.get(key) ?? nowMs;
    this.#pending.set(key, sinceMs);
    if (nowMs - sinceMs < (active ? onDelayMs : this.#offDelayMs)) return;
    this.#pending.delete(key);
    this.#change(view, rule, faults, nowMs);
  }

  #change(view: AssetView, rule: HealthRule, faults: Faults, nowMs: number): void {
    const previous = view.alarms.get(rule);
    const names = [...faults.keys()];
    const active = names.length > 0;
    const more = names.length > MAX_NAMED ? ` And ${names.length - MAX_NAMED} more.` : '';
    const message = [...faults.values()].slice(0, MAX_NAMED).join(' ') + more;
    const alarm = nextAlarm(previous, {
      asset: view.asset,
      sensor: view.sensors.has(names[0]) ? names[0] : '',
      timeUs: nowMs * 1000,
      rule,
      priority: HEALTH_RULES[rule].priority,
      active,
      worse: true,
      reason: { message, value: null, baseline: null, limit: null, unit: '', modelId: null, eventIds: [] },
    });
    view.faulty.set(rule, names);
    if (alarm) this.#plant.add('alarms', alarm);
  }
}

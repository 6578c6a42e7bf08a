/** The changes of alarms that no host has been sent yet. They outlast a connection. */
import type { Alarm } from '../../records/generated.ts';

/** Of each alarm, so that a long outage cannot fill the memory. */
const MAX_CHANGES = 50;

/** Some of one alarm's records, oldest first. */
export type Changes = readonly Alarm[];

export function keyOf({ asset, rule }: Alarm): string {
  return JSON.stringify([asset, rule]);
}

export class UntoldAlarms {
  readonly #changes = new Map<string, Changes>();

  get isEmpty(): boolean {
    return this.#changes.size === 0;
  }

  readonly add = (alarm: Alarm): void => {
    const earlier = this.#changes.get(keyOf(alarm)) ?? [];
    this.#changes.set(keyOf(alarm), [...earlier, alarm].slice(-MAX_CHANGES));
  };

  /** Each list ends with the alarm as it is now. */
  take(): Changes[] {
    const all = [...this.#changes.values()];
    this.#changes.clear();
    return all;
  }
}

import { setTimeout as sleep } from 'node:timers/promises';

/** The stage that may lag, so that states and alarms do not. */
export const STAGE_THAT_WAITS = 'diagnosis';

const TURN_MS = 200;
/** Long enough to resume every partition that it has taken over. */
const FIRST_TURN_MS = 10_000;
/** It cannot hear of a rebalance while it waits. */
const LONGEST_WAIT_MS = 2000;
const LOOK_MS = 50;

/** Holds a stage to about a tenth of the time while others on the same cores are behind. */
export class StageThrottle {
  readonly #othersAreBehind: () => boolean;
  #turnEndsMs = performance.now() + FIRST_TURN_MS;

  constructor(othersAreBehind: () => boolean) {
    this.#othersAreBehind = othersAreBehind;
  }

  async nextTurn(): Promise<void> {
    if (performance.now() < this.#turnEndsMs) return;
    const limitMs = performance.now() + LONGEST_WAIT_MS;
    while (this.#othersAreBehind() && performance.now() < limitMs) await sleep(LOOK_MS);
    this.#turnEndsMs = performance.now() + TURN_MS;
  }
}

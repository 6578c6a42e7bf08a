import type { CommandSender } from './command-sender.ts';
import type { Health, Pipeline } from './health.ts';

const TICK_MS = 500;

/** The gateway's clock: it ages the data and, given a sender, ends shelves and inhibits. Gives a way to stop. */
export function startClock(health: Health, sender?: CommandSender, pipeline?: () => Pipeline): () => void {
  const tick = (): void => {
    health.check(Date.now(), pipeline?.());
    sender?.expire(Date.now());
  };
  tick();
  const timer = setInterval(tick, TICK_MS);
  return () => clearInterval(timer);
}

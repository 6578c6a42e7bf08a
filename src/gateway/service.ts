/** What the protocols have in common. */

import type { Address } from '../address.ts';
import { CrackleError, messageOf } from '../errors.ts';
import type { Plant } from '../views/current/plant.ts';

const REFRESH_MS = 1000;
/** Lets the alarms of one batch go out together. */
const ALARM_MS = 20;

export interface Service {
  readonly url: string;
  close(): unknown;
}

/** For a protocol that pushes: calls `refresh` every second, and at once after an alarm. Gives a way to stop. */
export function keepFresh(plant: Plant, refresh: () => unknown): () => void {
  const everySecond = setInterval(refresh, REFRESH_MS);
  let soon: NodeJS.Timeout | undefined;
  const hurry = (): void => {
    soon ??= setTimeout(() => {
      soon = undefined;
      refresh();
    }, ALARM_MS);
  };
  plant.on('alarm', hurry);
  return () => {
    clearInterval(everySecond);
    clearTimeout(soon);
    plant.off('alarm', hurry);
  };
}

export function urlOf(scheme: string, { host, port }: Address): string {
  return `${scheme}://${host.includes(':') ? `[${host}]` : host}:${port}`;
}

export function cannotListen(protocol: string, { host, port }: Address, cause: unknown): CrackleError {
  const message = `Cannot serve ${protocol} on ${host}:${port} (${messageOf(cause)}). Choose another address.`;
  return new CrackleError('usage', message, { cause });
}

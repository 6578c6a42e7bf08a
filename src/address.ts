import { CrackleError } from './errors.ts';

export interface Address {
  host: string;
  port: number;
}

export const LOOPBACK = '127.0.0.1';

/** Reads `PORT` or `HOST:PORT`, given under this flag or key. A port alone is on loopback. */
export function parseAddress(text: string, flag: string): Address {
  const [, host = LOOPBACK, port] = text.match(/^(?:\[?([^[\]]+)\]?:)?(\d+)$/) ?? [];
  if (!(Number(port) < 65_536))
    throw new CrackleError('usage', `${flag} takes PORT or HOST:PORT, not "${text}".`);
  return { host, port: Number(port) };
}

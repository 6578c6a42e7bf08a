/** Who may log in, for every protocol that has a login. */
import { createHash, timingSafeEqual } from 'node:crypto';
import { BlockList, isIP } from 'node:net';
import { LRUCache } from 'lru-cache';

const MAX_FAILED_LOGINS = 10;
const LOCKED_MS = 60_000;
const MAX_ADDRESSES = 1000;

type Role = 'viewer' | 'operator';

export interface User {
  readonly name: string;
  /** Only an operator acknowledges, shelves and inhibits. */
  readonly role: Role;
}

export class Users {
  readonly #accounts: ReadonlyMap<string, User & { digest: Buffer }>;
  /** By the client's address, over all protocols. */
  readonly #failures = new LRUCache<string, number>({ max: MAX_ADDRESSES, ttl: LOCKED_MS });

  constructor(accounts: readonly (User & { password: string })[] = []) {
    this.#accounts = new Map(
      accounts.map(({ name, role, password }) => [name, { name, role, digest: digestOf(password) }]),
    );
  }

  get isEmpty(): boolean {
    return this.#accounts.size === 0;
  }

  named(name: string): User | undefined {
    const account = this.#accounts.get(name);
    return account && { name, role: account.role };
  }

  isLockedOut(address: string): boolean {
    return (this.#failures.get(address) ?? 0) >= MAX_FAILED_LOGINS;
  }

  /** An address that is locked out is refused even with the right password. */
  logIn(name: string, password: string, address: string): User | undefined {
    if (this.isLockedOut(address)) return undefined;
    const expected = this.#accounts.get(name)?.digest ?? Buffer.alloc(32);
    if (timingSafeEqual(digestOf(password), expected)) return this.named(name);
    this.#failures.set(address, (this.#failures.get(address) ?? 0) + 1);
    return undefined;
  }

  /** Whether a listener on this host serves people who have not logged in: on loopback, until there are users. */
  admitsAnonymous(host: string): boolean {
    return this.isEmpty && isLoopback(host);
  }
}

const loopback = new BlockList();
loopback.addSubnet('127.0.0.0', 8);
loopback.addAddress('::1', 'ipv6');

export function isLoopback(host: string): boolean {
  return host === 'localhost' || loopback.check(host, isIP(host) === 6 ? 'ipv6' : 'ipv4');
}

/** Digests have one length, which a comparison in constant time needs. */
function digestOf(password: string): Buffer {
  return createHash('sha256').update(password).digest();
}

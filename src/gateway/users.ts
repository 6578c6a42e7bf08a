/** Who may log in, for every protocol that has a login. */
import { createHash, timingSafeEqual } from 'node:crypto';
import { BlockList, isIP } from 'node:net';

export type Role = 'viewer' | 'operator';

export interface User {
  readonly name: string;
  /** Only an operator acknowledges, shelves and inhibits. */
  readonly role: Role;
}

export class Users {
  readonly #accounts: ReadonlyMap<string, User & { digest: Buffer }>;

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

  logIn(name: string, password: string): User | undefined {
    const expected = this.#accounts.get(name)?.digest ?? Buffer.alloc(32);
    return timingSafeEqual(digestOf(password), expected) ? this.named(name) : undefined;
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

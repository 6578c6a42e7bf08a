/** Who a request is from, and whether another site could have made it. */
import { randomBytes } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { LRUCache } from 'lru-cache';
import { Refusal } from '../../web/refusal.ts';
import { isLoopback, type User, type Users } from '../users.ts';

const MAX_SESSIONS = 1000;
/** A screen that keeps asking stays logged in. */
const IDLE_MS = 12 * 3_600_000;

/** Whoever sits at this machine, when no login is needed. */
const LOCAL_USER: User = { name: 'local', role: 'operator' };

export class Access {
  readonly needsLogin: boolean;
  readonly #users: Users;
  readonly #sessions = new LRUCache<string, User>({ max: MAX_SESSIONS, ttl: IDLE_MS, updateAgeOnGet: true });

  constructor(users: Users, host: string) {
    this.#users = users;
    this.needsLogin = !users.admitsAnonymous(host);
  }

  /** Refuses what a page of another site can make a browser send. */
  checkSite(request: IncomingMessage): void {
    const { method, headers } = request;
    // DNS rebinding brings a foreign name to this address. With a login, that name gets no cookie.
    if (!this.needsLogin && !isToLoopback(request)) {
      throw new Refusal(403, 'Without users, the dashboard answers only as localhost or 127.0.0.1.');
    }
    if (method !== 'POST') return;
    // A proxy may change the Host, but not what the browser says of the request's site.
    const site = headers['sec-fetch-site'];
    const isOwn = site
      ? site === 'same-origin'
      : [undefined, `http://${headers.host}`, `https://${headers.host}`].includes(headers.origin);
    if (!isOwn) throw new Refusal(403, 'Requests from other sites are refused.');
    // No form can send this type, and no script on another site may without asking first.
    if (headers['content-type']?.split(';')[0] !== 'application/json')
      throw new Refusal(415, 'Send application/json.');
  }

  userOf(request: IncomingMessage): User {
    const user = this.needsLogin ? this.#sessions.get(tokenOf(request)) : LOCAL_USER;
    if (!user) throw new Refusal(401, 'Log in first.');
    return user;
  }

  /** A hook for routes, which refuses before it looks at a query or a body. */
  readonly requireLogin = async ({ raw }: { raw: IncomingMessage }): Promise<void> => {
    this.userOf(raw);
  };

  /** The same for a route that only reads, where a script may give its name and password by HTTP Basic instead. */
  readonly requireLoginOrBasic = async ({ raw }: { raw: IncomingMessage }): Promise<void> => {
    const encoded = raw.headers.authorization?.match(/^Basic +(\S+)$/i)?.[1];
    if (!this.needsLogin || encoded === undefined) return void this.userOf(raw);
    const [name, ...password] = Buffer.from(encoded, 'base64').toString().split(':');
    this.#verify(raw, name, password.join(':'));
  };

  /** Gives the cookie to set. */
  logIn(request: IncomingMessage, name: string, password: string): string {
    const token = randomBytes(32).toString('base64url');
    this.#sessions.set(token, this.#verify(request, name, password));
    const secure = 'encrypted' in request.socket ? '; Secure' : '';
    return `${cookieName(request)}=${token}; HttpOnly; SameSite=Strict${secure}`;
  }

  logOut(request: IncomingMessage): void {
    this.#sessions.delete(tokenOf(request));
  }

  #verify({ socket }: IncomingMessage, name: string, password: string): User {
    const address = socket.remoteAddress ?? '';
    if (this.#users.isLockedOut(address)) throw new Refusal(429, 'Too many failed logins. Wait a minute.');
    const user = this.#users.logIn(name, password, address);
    if (user) return user;
    throw new Refusal(401, 'The name or the password is wrong.');
  }
}

function isToLoopback({ headers }: IncomingMessage): boolean {
  const url = `http://${headers.host}`;
  return URL.canParse(url) && isLoopback(new URL(url).hostname.replace(/^\[|\]$/g, ''));
}

/** Browsers share cookies among the ports of a host, where several gateways may run. */
function cookieName({ socket }: IncomingMessage): string {
  return `crackle-${socket.localPort}`;
}

function tokenOf(request: IncomingMessage): string {
  return request.headers.cookie?.match(`(?:^|; )${cookieName(request)}=([\\w-]+)`)?.[1] ?? '';
}

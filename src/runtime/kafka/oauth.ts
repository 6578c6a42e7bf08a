/** Tokens for OAUTHBEARER, from an OAuth 2 endpoint by the client credentials grant. */
import { z } from 'zod';
import { messageOf } from '../../errors.ts';

const ANSWER_MS = 3000;
/** For an endpoint that does not say. */
const ASSUMED_LIFE_SECONDS = 60;

const Answer = z.object({
  access_token: z.string().min(1),
  expires_in: z.coerce.number().positive().default(ASSUMED_LIFE_SECONDS),
});

export interface TokenRequest {
  readonly url: string;
  /** The value of the HTTP header that holds the client's id and secret. */
  readonly authorization: string;
  readonly scope?: string;
}

export interface Token {
  readonly value: string;
  readonly expiresAtMs: number;
}

const shared = new Map<string, { token: Promise<Token>; untilMs: number }>();

/** A worker has a dozen clients, and an endpoint may count requests. They share a token for half of its life. */
export function tokenFor(request: TokenRequest): Promise<Token> {
  const key = JSON.stringify(request);
  const known = shared.get(key);
  if (known && Date.now() < known.untilMs) return known.token;
  const entry = { token: fetchToken(request), untilMs: Number.POSITIVE_INFINITY };
  shared.set(key, entry);
  entry.token.then(
    ({ expiresAtMs }) => {
      entry.untilMs = (Date.now() + expiresAtMs) / 2;
    },
    () => shared.delete(key),
  );
  return entry.token;
}

async function fetchToken({ url, authorization, scope }: TokenRequest): Promise<Token> {
  const askedAtMs = Date.now();
  const response = await fetch(url, {
    method: 'POST',
    headers: { authorization },
    body: new URLSearchParams({ grant_type: 'client_credentials', ...(scope && { scope }) }),
    redirect: 'manual',
    signal: AbortSignal.timeout(ANSWER_MS),
  }).catch((error: Error) => {
    throw new Error(`${url} does not answer (${messageOf(error.cause ?? error)})`);
  });
  // The body stays out of every message, as it may hold a token.
  const { data } = Answer.safeParse(await response.json().catch(() => undefined));
  if (!response.ok || !data) throw new Error(`${url} gave no token (status ${response.status})`);
  return { value: data.access_token, expiresAtMs: askedAtMs + 1000 * data.expires_in };
}

/** TLS and SASL, from the environment. No flag takes a secret, because other users can read a process's flags. */
import { readFileSync } from 'node:fs';
import { CrackleError, messageOf } from '../../errors.ts';
import type { Rd } from './client.ts';
import { type TokenRequest, tokenFor } from './oauth.ts';

const MECHANISMS = ['SCRAM-SHA-512', 'SCRAM-SHA-256', 'PLAIN', 'OAUTHBEARER'];
const SWITCH: Record<string, boolean> = { true: true, 1: true, false: false, 0: false };

interface Login {
  readonly username: string;
  readonly password: string;
}

/** `onNoToken` hears why a token could not be had. The client asks for one again by itself. */
export function securitySettings(onNoToken?: (reason: string) => void): Rd.GlobalConfig {
  const login = loginOf('CRACKLE_KAFKA');
  const certificates = {
    'ssl.ca.pem': fileOf('CRACKLE_KAFKA_CA_FILE'),
    'ssl.certificate.pem': fileOf('CRACKLE_KAFKA_CERT_FILE'),
    'ssl.key.pem': fileOf('CRACKLE_KAFKA_KEY_FILE'),
    'ssl.key.password': secretOf('CRACKLE_KAFKA_KEY_PASSWORD'),
  };
  const given = Object.entries(certificates).filter(([, text]) => text !== undefined);
  if (!certificates['ssl.certificate.pem'] !== !certificates['ssl.key.pem']) {
    refuse('Set both CRACKLE_KAFKA_CERT_FILE and CRACKLE_KAFKA_KEY_FILE, or neither.');
  }
  const tls = usesTls(login !== undefined || given.length > 0);
  if (!tls && given.length > 0) refuse('Certificates are given, but CRACKLE_KAFKA_TLS is false.');
  const tokenUrl = process.env.CRACKLE_KAFKA_TOKEN_URL;
  if (tokenUrl && !login)
    refuse("CRACKLE_KAFKA_TOKEN_URL needs the client's id and secret as USERNAME and PASSWORD.");
  if (!login) return { 'security.protocol': tls ? 'ssl' : 'plaintext', ...Object.fromEntries(given) };

  const mechanism = (
    process.env.CRACKLE_KAFKA_MECHANISM || (tokenUrl ? 'OAUTHBEARER' : MECHANISMS[0])
  ).toUpperCase();
  if (!MECHANISMS.includes(mechanism)) refuse(`CRACKLE_KAFKA_MECHANISM is one of ${MECHANISMS.join(', ')}.`);
  if ((mechanism === 'OAUTHBEARER') !== Boolean(tokenUrl)) {
    refuse('The mechanism OAUTHBEARER needs CRACKLE_KAFKA_TOKEN_URL, and no other takes it.');
  }
  if (!tls && mechanism === 'PLAIN') refuse('PLAIN without TLS would send the password in the clear.');
  if (!tls && tokenUrl) refuse('OAUTHBEARER without TLS would send the token in the clear.');
  return {
    'security.protocol': tls ? 'sasl_ssl' : 'sasl_plaintext',
    'sasl.mechanism': mechanism,
    ...(tokenUrl
      ? { oauthbearer_token_refresh_cb: tokenCallback(tokenUrl, login, onNoToken) }
      : { 'sasl.username': login.username, 'sasl.password': login.password }),
    ...Object.fromEntries(given),
  };
}

type TakeToken = (error: unknown, token?: object) => void;

function tokenCallback(
  url: string,
  login: Login,
  onNoToken?: (reason: string) => void,
): (config: string, take: TakeToken) => void {
  const request = tokenRequest(url, login);
  const extensions = saslExtensions();
  return (_, take) => {
    tokenFor(request)
      .then(({ value, expiresAtMs }) =>
        take(null, { tokenValue: value, lifetime: expiresAtMs, principal: login.username, extensions }),
      )
      .catch((error: unknown) => {
        onNoToken?.(messageOf(error));
        take(new Error(messageOf(error)));
      })
      // The client throws a failure back once it has taken note of it, and also if it was closed meanwhile.
      .catch(() => {});
  };
}

function tokenRequest(url: string, { username, password }: Login): TokenRequest {
  if (!/^(https:\/\/[^@\s]+|http:\/\/(127\.0\.0\.1|localhost|\[::1\])(:\d+)?(\/[^@\s]*)?)$/.test(url)) {
    refuse(
      'CRACKLE_KAFKA_TOKEN_URL is https://HOST[:PORT]/PATH, without a login. Only loopback may use http.',
    );
  }
  // OAuth 2 has both encoded before they are joined.
  const encoded = { username: encodeURIComponent(username), password: encodeURIComponent(password) };
  return { url, authorization: basicAuthorization(encoded), scope: process.env.CRACKLE_KAFKA_TOKEN_SCOPE };
}

function saslExtensions(): Record<string, string> {
  const pairs = (process.env.CRACKLE_KAFKA_TOKEN_EXTENSIONS ?? '').split(',').filter(Boolean);
  return Object.fromEntries(
    pairs.map(
      (pair) =>
        pair
          .trim()
          .match(/^([a-z]+)=(.+)$/i)
          ?.slice(1) ??
        refuse(
          'CRACKLE_KAFKA_TOKEN_EXTENSIONS is NAME=VALUE, or several with commas. A name has only letters.',
        ),
    ),
  );
}

export function basicAuthorization({ username, password }: Login): string {
  return `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`;
}

/** From PREFIX_USERNAME, and PREFIX_PASSWORD or PREFIX_PASSWORD_FILE. */
export function loginOf(prefix: string): Login | undefined {
  const username = process.env[`${prefix}_USERNAME`];
  const password = secretOf(`${prefix}_PASSWORD`);
  if (username && password) return { username, password };
  if (!username && !password) return undefined;
  return refuse(`A login needs ${prefix}_USERNAME, and ${prefix}_PASSWORD or ${prefix}_PASSWORD_FILE.`);
}

function usesTls(byDefault: boolean): boolean {
  const given = process.env.CRACKLE_KAFKA_TLS?.toLowerCase();
  if (!given) return byDefault;
  return Object.hasOwn(SWITCH, given) ? SWITCH[given] : refuse('CRACKLE_KAFKA_TLS is true or false.');
}

function secretOf(name: string): string | undefined {
  return process.env[name] || fileOf(`${name}_FILE`)?.replace(/\r?\n$/, '');
}

function fileOf(name: string): string | undefined {
  const path = process.env[name];
  try {
    return path ? new TextDecoder().decode(readFileSync(path)) : undefined;
  } catch (error) {
    // The path is left out, in case the secret itself was put in its place.
    return refuse(`Cannot read the file that ${name} names (${messageOf(error).split(',')[0]}).`);
  }
}

function refuse(message: string): never {
  throw new CrackleError('usage', message);
}

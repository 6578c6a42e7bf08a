/** TLS and SASL, from the environment. No flag takes a secret, because other users can read a process's flags. */
import { readFileSync } from 'node:fs';
import { CrackleError, messageOf } from '../../errors.ts';
import type { Rd } from './client.ts';

const MECHANISMS = ['SCRAM-SHA-512', 'SCRAM-SHA-256', 'PLAIN'];
const SWITCH: Record<string, boolean> = { true: true, 1: true, false: false, 0: false };

export function securitySettings(): Rd.GlobalConfig {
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
  if (!login) return { 'security.protocol': tls ? 'ssl' : 'plaintext', ...Object.fromEntries(given) };

  const mechanism = (process.env.CRACKLE_KAFKA_MECHANISM || MECHANISMS[0]).toUpperCase();
  if (!MECHANISMS.includes(mechanism)) refuse(`CRACKLE_KAFKA_MECHANISM is one of ${MECHANISMS.join(', ')}.`);
  if (!tls && mechanism === 'PLAIN') refuse('PLAIN without TLS would send the password in the clear.');
  return {
    'security.protocol': tls ? 'sasl_ssl' : 'sasl_plaintext',
    'sasl.mechanism': mechanism,
    'sasl.username': login.username,
    'sasl.password': login.password,
    ...Object.fromEntries(given),
  };
}

/** From PREFIX_USERNAME, and PREFIX_PASSWORD or PREFIX_PASSWORD_FILE. */
export function loginOf(prefix: string): { username: string; password: string } | undefined {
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

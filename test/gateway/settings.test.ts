import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, it } from 'vitest';
import { loadSettings, readSecret } from '../../src/gateway/settings.ts';
import { isLoopback, Users } from '../../src/gateway/users.ts';
import { scratchFolder } from '../support/command-line.ts';

function file(text) {
  const path = join(scratchFolder(), 'gateway.yaml');
  writeFileSync(path, text);
  return path;
}

it('turns on only the protocols that are named, and lets flags win', () => {
  const settings = loadSettings(file('opcua:\nmodbus: {listen: 502}'), { modbus: '1502' });
  expect(settings).toMatchObject({ opcua: { listen: '4840' }, modbus: { listen: '1502' } });
  expect(settings.sparkplug).toBeUndefined();
  expect(Object.keys(loadSettings(undefined, {}))).not.toContain('opcua');
});

it('reads a password from a file beside it, as an editor saves one', () => {
  const path = file('users: {shift-a: {password: {file: secret}}}');
  writeFileSync(join(dirname(path), 'secret'), '\ufeffopen sesame\r\n');
  const settings = loadSettings(path, {});
  expect(readSecret(settings, settings.users['shift-a'].password, '')).toBe('open sesame');
  expect(() => readSecret(settings, { env: 'CRACKLE_UNSET' }, 'key')).toThrow('CRACKLE_UNSET is empty');
});

it.each([
  ['users: {a: {password: sesame}}', 'users.a.password: a secret does not belong in this file'],
  ['sparkplug: {url: "mqtt://a:sesame@localhost"}', 'without a login'],
  ['sparkplug: {url: "mqtt://localhost", node: a/b}', 'sparkplug.node: leave out'],
  ['sparkplug: {url: "mqtts://localhost", password: {env: A}}', 'sparkplug.username: MQTT takes a password'],
  ['opc-ua:', 'opc-ua'],
])('refuses %s', (text, message) => {
  expect(() => loadSettings(file(text), {})).toThrow(message);
  expect(() => loadSettings(file(text), {})).not.toThrow('sesame');
});

it('admits people without a login only on loopback, and only while there are no users', () => {
  const users = new Users([{ name: 'shift-a', role: 'operator', password: 'sesame' }]);
  expect(users.logIn('shift-a', 'sesame', '::1')).toEqual({ name: 'shift-a', role: 'operator' });
  expect([users.logIn('shift-a', '', '::1'), users.logIn('nobody', 'sesame', '::1')]).toEqual([
    undefined,
    undefined,
  ]);
  expect([users, new Users()].map((some) => some.admitsAnonymous('127.0.0.1'))).toEqual([false, true]);
  expect(['::1', 'localhost', '127.1.2.3'].every(isLoopback)).toBe(true);
  expect(['0.0.0.0', '::', '127.example.org', '192.0.2.1'].some(isLoopback)).toBe(false);
});

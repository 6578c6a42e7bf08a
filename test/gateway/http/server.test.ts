import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { LoadMeter } from '../../../src/gateway/http/dataflow-status.ts';
import { loadTopology } from '../../../src/runtime/topology-file.ts';
import { servePlant, USERS } from '../../support/dashboard.ts';
import { eventRecord } from '../../support/events.ts';

const ACKNOWLEDGE = { action: 'acknowledge', asset: 'coupon', rule: 'burst' };

/** Unlike fetch, this can send any header. */
function ask(url, { body, ...headers } = {}) {
  const options = body
    ? { method: 'POST', headers: { 'content-type': 'application/json', ...headers } }
    : { headers };
  return new Promise((resolve, reject) => {
    request(url, options, async (response) => {
      const cookie = response.headers['set-cookie']?.[0].split(';')[0];
      resolve({ status: response.statusCode, cookie, text: await text(response) });
    })
      .on('error', reject)
      .end(body && JSON.stringify(body));
  });
}

test.each([
  ['another site', { 'sec-fetch-site': 'cross-site' }, 403],
  ['another port of this machine', { 'sec-fetch-site': 'same-site' }, 403],
  ['another origin, in an older browser', { origin: 'http://other.invalid' }, 403],
  ['a form', { 'content-type': 'text/plain' }, 415],
  ['a rebound name', { host: 'other.invalid', origin: 'http://other.invalid' }, 403],
])('a command from %s is refused', async (_, headers, status) => {
  const { url, raise, commands } = await servePlant();
  raise();
  expect((await ask(`${url}/api/commands`, { body: ACKNOWLEDGE, ...headers })).status).toBe(status);
  expect(commands).toEqual([]);
  expect((await ask(`${url}/api/commands`, { body: ACKNOWLEDGE, origin: url })).status).toBe(204);
  expect(commands).toMatchObject([{ ...ACKNOWLEDGE, by: 'local', via: 'web' }]);
});

test('every answer, a refusal too, is kept out of caches and frames', async () => {
  const { url } = await servePlant();
  for (const [path, status] of Object.entries({
    '': 200,
    'api/overview': 200,
    'api/model': 400,
    none: 404,
  })) {
    const response = await fetch(`${url}/${path}`);
    expect(response.status).toBe(status);
    expect(Object.fromEntries(response.headers)).toMatchObject({
      'cache-control': 'no-store',
      'x-content-type-options': 'nosniff',
      'cross-origin-resource-policy': 'same-origin',
      'content-security-policy': "frame-ancestors 'none'",
    });
  }
});

test('a rebound name reads nothing', async () => {
  const { url } = await servePlant();
  expect((await ask(`${url}/api/overview`, { host: '127.0.0.1.other.invalid' })).status).toBe(403);
  expect((await ask(`${url}/api/overview`, { host: 'localhost:1' })).status).toBe(200);
});

test('off loopback it does not start without users', async () => {
  await expect(servePlant({ host: '0.0.0.0' })).rejects.toThrow(/needs a login/);
});

test('with users, data needs a login and a command an operator, whose name it gets', async () => {
  const { url, raise, commands } = await servePlant({ users: USERS });
  raise();
  const logIn = (name, password) => ask(`${url}/api/login`, { body: { name, password } });
  const acknowledge = (headers) =>
    ask(`${url}/api/commands`, { body: { ...ACKNOWLEDGE, by: 'other' }, ...headers });
  for (const path of ['overview', 'pipeline', 'sensor', 'event', 'model']) {
    expect((await ask(`${url}/api/${path}`)).status).toBe(401);
  }
  expect((await acknowledge()).status).toBe(401);
  expect((await acknowledge({ cookie: (await logIn('wall', 'second secret')).cookie })).status).toBe(403);
  const { cookie } = await logIn('night-shift', 'first secret');
  expect((await acknowledge({ cookie })).status).toBe(204);
  expect(commands).toMatchObject([{ by: 'night-shift' }]);
  await ask(`${url}/api/logout`, { body: {}, cookie });
  expect((await acknowledge({ cookie })).status).toBe(401);

  for (let tries = 0; tries < 10; tries++) expect((await logIn('wall', 'a guess')).status).toBe(401);
  expect((await logIn('wall', 'second secret')).status).toBe(429);
});

test('bad requests are answered with their cause, and leave no sensor behind', async () => {
  const { url, raise } = await servePlant();
  raise();
  const command = (fields) => ask(`${url}/api/commands`, { body: { ...ACKNOWLEDGE, ...fields } });
  expect((await command({ rule: 'other' })).text).toMatch(/no alarm "other"/);
  expect((await command({ action: 'shelve', seconds: 1e9 })).text).toMatch(/31 days/);
  expect((await command({ action: 'reset' })).status).toBe(400);
  expect((await command({ comment: 'x'.repeat(20_000) })).status).toBe(413);
  expect((await ask(`${url}/api/sensor?asset=a&sensor=b`)).status).toBe(404);
});

test('the overview has the worst first', async () => {
  const { plant, dashboard, raise } = await servePlant();
  for (const asset of ['sound 10', 'sound 2', 'mute', 'warned', 'alarmed']) {
    plant.add('events', eventRecord({ asset }));
    plant.setQuality(plant.assets.get(asset).sensors.get('1'), asset === 'mute' ? 'silent' : 'good');
  }
  raise({ asset: 'alarmed' });
  raise({ asset: 'warned', priority: 'low', timeUs: 5 });
  const { assets, alarms } = dashboard.overview({ user: null, mayOperate: true });
  expect(assets.map(({ asset }) => asset)).toEqual(['alarmed', 'warned', 'mute', 'sound 2', 'sound 10']);
  expect(alarms.map(({ asset }) => asset)).toEqual(['alarmed', 'warned']);
});

test("an operator's rate and lag are those of its stage, over all partitions", async () => {
  const meter = new LoadMeter(await loadTopology());
  const at = (committed) => [
    { stage: 'states', topic: 'events', committed, lag: 3 },
    { stage: 'states', topic: 'events', committed, lag: 4 },
    { stage: 'diagnosis', topic: 'events', committed: 0, lag: 900 },
  ];
  meter.loads(at(100), 1000);
  const loads = Object.fromEntries(meter.loads(at(200), 3000).map((load) => [load.operator, load]));
  expect(loads).toMatchObject({
    encode: { perSecond: 100, lag: 7 },
    densenet: { perSecond: 0, lag: 900 },
    fft: { perSecond: null, lag: null },
  });
});

import { connect } from 'node:net';
import { Validator } from '@seriousme/openapi-schema-validator';
import { expect, test, vi } from 'vitest';
import { CrackleError } from '../../../src/errors.ts';
import { MAX_WAITING_QUERIES } from '../../../src/gateway/query-queue.ts';
import { Users } from '../../../src/gateway/users.ts';
import { avroType } from '../../../src/records/avro-types.ts';
import { KINDS, RESULT_KINDS } from '../../../src/records/kinds.ts';
import { bytesOf } from '../../../src/records/samples.ts';
import { POINTS } from '../../../src/views/current/points.ts';
import { serveApi } from '../../support/api.ts';
import { feed, hits } from '../../support/history.ts';
import { damageRecord } from '../../support/records.ts';

const NOON_US = Date.parse('2026-03-03T12:00Z') * 1000;

/** 100 events on each of two sensors, in the first second after noon. */
function serveCoupon(options) {
  const sensors = ['1', '2'].map((sensor) => hits(100, { sensor, timeUs: NOON_US }));
  return serveApi(
    sensors.flatMap(({ events, states }) => [...events, ...states]),
    options,
  );
}

test('a summary counts by asset, sensor and time, without its end', async () => {
  const { get } = await serveCoupon();
  const count = async (query) => (await get(`summary?asset=coupon${query}`)).events;
  expect(await count('')).toBe(200);
  expect(await count('&sensor=2')).toBe(100);
  expect(await count('&from=2026-03-03T12:00:00.1Z&to=2026-03-03T12:00:00.2Z')).toBe(20);
  expect(await count('&to=2026-03-03T12:00:00.000001Z')).toBe(2);
  for (const plus of ['+', '%2B']) expect(await count(`&from=2026-03-03T13:00:00.5${plus}01:00`)).toBe(100);
  expect(await count('&from=2026-03-03 12:01')).toBe(0);
  expect(await count(`&from=${NOON_US / 1e6 + 0.75}`)).toBe(50);
  expect(await count('&from=2026-03-03T12:00Z&to=2026-03-03T12:00Z')).toBe(0);
  expect(await count('&from=0001-01-01&to=9999-12-31')).toBe(200);
  expect((await get('sensors?sensor=2')).sensors).toEqual([
    { asset: 'coupon', sensor: '2', firstUs: NOON_US, lastUs: NOON_US + 990_000 },
  ]);
});

test('a bad request is told its cause', async () => {
  const { ask } = await serveCoupon();
  for (const [path, status, cause] of [
    ['summary?assets=coupon', 400, /"assets"/],
    ['summary?asset=coupon&asset=other', 400, /^asset: /],
    ['summary?asset=', 400, /^asset: Give a name/],
    ['summary?from=2026-02-30', 400, /^from: Give a time/],
    [`summary?to=${'9'.repeat(30)}`, 400, /^to: Give a time/],
    ['records/events?from=2026-03-04&to=2026-03-03', 400, /^to: It lies before "from"/],
    ['records/events?limit=1001', 400, /^limit: .*1000/],
    ['records/events?cursor=next', 400, /^cursor: /],
    ['counts?bin=0.0001', 400, /9901 bins/],
    ['points?sensor=1', 400, /needs? its asset/],
    ["summary?asset=it's%00", 404, /no asset "it's/],
    ['summary?asset=coupon&sensor=3', 404, /no sensor "3" on the asset "coupon"/],
    ['alarms?asset=other', 404, /no asset "other"/],
    ['event?id=coupon/1/run/100', 404, /no event/],
    ['records/waveforms', 404, /openapi.json/],
  ]) {
    const response = await ask(path);
    expect([path, response.status, (await response.json()).error]).toEqual([
      path,
      status,
      expect.stringMatching(cause),
    ]);
  }
  expect((await ask('summary', { method: 'DELETE' })).status).toBe(405);
});

test('a sensor that is only declared has no events, and is no error', async () => {
  const { get, plant } = await serveApi([]);
  plant.change({ asset: 'blade', sensor: 'root' });
  expect(await get('summary?asset=blade&sensor=root')).toMatchObject({ events: 0, firstUs: null });
  expect(await get('counts?asset=blade&bin=60')).toEqual({ bins: [] });
});

test('counts have every bin, an empty one too', async () => {
  const { get } = await serveCoupon();
  const { bins } = await get('counts?sensor=1&bin=0.4&from=2026-03-03T11:59:59.6Z&to=2026-03-03T12:00:00.5Z');
  expect(bins).toMatchObject([
    { fromUs: NOON_US - 400_000, events: 0, loudestDb: null, states: {} },
    { fromUs: NOON_US, events: 40, states: { major: 10 } },
    { fromUs: NOON_US + 400_000, events: 10 },
  ]);
  expect((await get('counts?bin=86400')).bins).toMatchObject([
    { fromUs: Date.parse('2026-03-03') * 1000, events: 200, loudestDb: 99 },
  ]);
});

test('pages give each record once, through equal times and while more come', async () => {
  const { get, pages, history } = await serveCoupon();
  const idsOf = (rows) => rows.map(({ eventId }) => eventId);
  const all = idsOf((await get('records/events')).rows);
  expect(all.slice(0, 3)).toEqual(['coupon/1/run/0', 'coupon/2/run/0', 'coupon/1/run/1']);
  expect(idsOf(await pages('records/events?limit=33&order=newest'))).toEqual(all.toReversed());

  const first = await get('records/events?limit=7');
  await feed(history, hits(2, { runId: 'late', timeUs: NOON_US - 1e6 }).events);
  await history.commit();
  const rest = await get(`records/events?limit=193&cursor=${first.next}`);
  expect([idsOf([...first.rows, ...rest.rows]), rest.next]).toEqual([all, null]);
});

test('hits come by page, each with its state', async () => {
  const rows = await (await serveCoupon()).pages('hits?asset=coupon&sensor=2&limit=30');
  expect(rows.map(({ eventId }) => eventId)).toEqual(
    Array.from({ length: 100 }, (_, i) => `coupon/2/run/${i}`),
  );
  expect(rows[4]).toMatchObject({ time: '2026-03-03T12:00:00.040000Z', stateName: 'major' });
});

test("a point's past is its value after each record, and the highest of several", async () => {
  const damage = [
    ['a', 1],
    ['b', 5],
    ['a', 7],
    ['a', 0],
  ].map(([asset, index], timeUs) => damageRecord(index, { asset, timeUs }));
  const { pages, ask } = await serveApi(damage);
  const values = async (query) =>
    (await pages(`points/history?path=DamageIndex&${query}`)).map(({ value }) => value);
  expect(await values('asset=a')).toEqual([1, 7, 0]);
  expect(await values('limit=1')).toEqual([1, 5, 7, 5]);
  expect(await values('limit=3&order=newest')).toEqual([5, 7, 5, 1]);
  for (const [query, cause] of [
    ['path=Heartbeat', /DamageIndex/],
    ['path=State', /not of the site/],
  ])
    expect((await (await ask(`points/history?${query}`)).json()).error).toMatch(cause);
});

test('a report is a page of its selection', async () => {
  const response = await (await serveCoupon()).ask('report?asset=coupon&sensor=2');
  expect(response.headers.get('content-type')).toBe('text/html; charset=utf-8');
  const { run } = JSON.parse((await response.text()).match(/id="data">(.*)<\/script>/)[1]);
  expect(Object.keys(run.traces)).toHaveLength(100);
  expect(Object.keys(run.traces)).toContain('coupon/2/run/0');
});

test('every topic of the history gives its records back', async () => {
  const records = RESULT_KINDS.map((kind) => {
    const record = { ...avroType(kind).random(), asset: 'coupon', timeUs: 5 };
    if (kind === 'event') return hits(1, { timeUs: 5 }).events[0];
    return 'sensor' in record ? { ...record, sensor: '1' } : record;
  });
  const { get } = await serveApi(records);
  for (const { kind } of records) {
    const { rows } = await get(`records/${KINDS[kind].topic}?asset=coupon&sensor=1`);
    expect(rows).toMatchObject([{ kind, asset: 'coupon', timeUs: 5 }]);
  }
});

test('an event comes with its state and its whole waveform, in volts', async () => {
  const { events, states } = hits(1, { asset: 'a/b%', eventId: 'a%2Fb%25/1/run/0' });
  const counts = Int16Array.from({ length: 5000 }, (_, i) => i - 2500);
  const signal = { ...events[0].signal, format: 'int16', voltsPerCount: 0.5, samples: bytesOf(counts) };
  const { get } = await serveApi([{ ...events[0], signal }, ...states]);
  const event = await get(`event?${new URLSearchParams({ id: events[0].eventId })}`);
  expect(event).toMatchObject({ features: { asset: 'a/b%' }, state: { stateName: 'major' }, location: null });
  expect(event.waveform).toEqual(Array.from(counts, (count) => count / 2));
});

test('the present has every point of its level, and the standing alarms', async () => {
  const { get, raise } = await serveCoupon();
  raise();
  for (const [level, query] of Object.entries({
    site: '',
    asset: 'asset=coupon',
    sensor: 'asset=coupon&sensor=1',
  })) {
    const declared = POINTS.filter(({ levels, path }) => levels.includes(level) && !path.includes('{'));
    const paths = (await get(`points?${query}`)).points.map(({ path }) => path);
    expect(paths).toEqual(expect.arrayContaining(declared.map(({ path }) => path)));
  }
  expect((await get('points')).points).toContainEqual(
    expect.objectContaining({ path: 'ActiveAlarms', value: 1 }),
  );
  expect((await get('alarms')).alarms).toMatchObject([{ rule: 'burst', state: 'unacknowledged' }]);
});

test('scripts log in by Basic, which only reads and shares the lock-out', async () => {
  const users = new Users([{ name: 'jürgen', role: 'operator', password: 'a:secret' }]);
  const { url, ask } = await serveCoupon({ users });
  const basic = (login) => ({ authorization: `Basic ${Buffer.from(login).toString('base64')}` });
  const challengeOf = ({ status, headers }) => [status, headers.get('www-authenticate')];
  const post = (path, body, headers) =>
    fetch(`${url}/api/${path}`, {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...headers },
      body: JSON.stringify(body),
    });
  const logIn = () => post('login', { name: 'jürgen', password: 'a:secret' });

  for (const path of ['summary', 'points', 'openapi.json', 'summary?asset=other'])
    expect(challengeOf(await ask(path))).toEqual([401, expect.stringMatching(/^Basic /)]);
  expect(challengeOf(await fetch(`${url}/api/overview`))).toEqual([401, null]);
  expect((await ask('summary', { headers: basic('jürgen:a:secret') })).status).toBe(200);
  expect(challengeOf(await post('commands', {}, basic('jürgen:a:secret')))).toEqual([401, null]);
  const cookie = (await logIn()).headers.get('set-cookie').split(';')[0];
  expect((await ask('summary', { headers: { cookie } })).status).toBe(200);

  for (let tries = 0; tries < 10; tries++)
    expect((await ask('summary', { headers: basic('jürgen:guess') })).status).toBe(401);
  expect((await ask('summary', { headers: basic('jürgen:a:secret') })).status).toBe(429);
  expect((await logIn()).status).toBe(429);
});

test('while the history is not whole it gives no counts, and still the present', async () => {
  const { ask, source, history } = await serveCoupon();
  const ready = vi.spyOn(source, 'ready');
  ready.mockResolvedValueOnce({ history, isWhole: false });
  ready.mockRejectedValue(new CrackleError('output', 'The disk is full.'));
  for (const cause of [/catching up/, /disk is full/]) {
    const response = await ask('summary?asset=coupon');
    expect([response.status, await response.json()]).toEqual([503, { error: expect.stringMatching(cause) }]);
  }
  expect((await ask('alarms')).status).toBe(200);
});

test('queries past the queue are refused at once, and alarms do not wait for it', async () => {
  const { ask, history } = await serveCoupon();
  const { promise: held, resolve: release } = Promise.withResolvers();
  const rows = vi.spyOn(history, 'rows').mockImplementation(() => held.then(() => []));
  const asked = Array.from({ length: 2 + MAX_WAITING_QUERIES + 1 }, () => ask('sensors'));
  expect((await Promise.race(asked)).status).toBe(429);
  expect(rows).toHaveBeenCalledTimes(2);
  expect((await ask('alarms')).status).toBe(200);
  release();
  expect((await Promise.all(asked)).filter(({ ok }) => ok)).toHaveLength(2 + MAX_WAITING_QUERIES);
});

test('a client that leaves with answers outstanding frees their turns', async () => {
  const { url, get, dashboard, history } = await serveCoupon();
  const report = vi.spyOn(dashboard, 'report').mockReturnValue(new Promise(() => {}));
  const rows = vi.spyOn(history, 'rows');
  // On one connection, answers leave in order, so both turns wait behind the report.
  const socket = connect(new URL(url).port, '127.0.0.1');
  for (const path of ['report', 'sensors', 'sensors'])
    socket.write(`GET /api/v1/${path} HTTP/1.1\r\nHost: localhost\r\n\r\n`);
  await vi.waitFor(() =>
    expect([
      report.mock.calls.length,
      rows.mock.settledResults.filter(({ type }) => type === 'fulfilled').length,
    ]).toEqual([1, 2]),
  );
  socket.destroy();
  expect((await get('summary')).events).toBe(200);
});

test('the description is valid OpenAPI', async () => {
  const { description } = await serveApi([]);
  expect(await new Validator().validate(description)).toEqual({ valid: true });
  const { parameters, responses } = description.paths['/summary'].get;
  expect(parameters.map(({ name }) => name)).toEqual(['asset', 'sensor', 'from', 'to']);
  expect(responses[200].content['application/json'].schema.required).toContain('events');
});

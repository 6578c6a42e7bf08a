/** The edge node against Mosquitto. */
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, expect, it, onTestFinished, vi } from 'vitest';
import { serveSparkplug } from '../../src/gateway/sparkplug/edge-node.ts';
import { encode, rebirthMetric } from '../../src/gateway/sparkplug/payload.ts';
import { faultsIn, startHost, startMosquitto, startWire, valuesIn } from '../support/mosquitto.ts';
import { testPlant } from '../support/plant.ts';
import { stageRecord } from '../support/records.ts';

const mosquitto = await startMosquitto();
afterAll(mosquitto.stop);

const until = (holds) => vi.waitUntil(holds, { timeout: 30_000, interval: 10 });
const tls = {
  url: `mqtts://127.0.0.1:${mosquitto.tlsPort}`,
  ca: mosquitto.ca,
  username: 'crackle',
  password: 'sesame',
};
let nodes = 0;

/** A plant with one sensor and one rule, its edge node, and a host. */
async function site(setting = {}) {
  const node = `node-${nodes++}`;
  const world = testPlant();
  world.pass(1, () => world.hear());
  world.judge({ active: false });
  const { client, heard } = await startHost(mosquitto.port, node);
  const warnings = [];
  const sessions = {
    count: setting.count ?? 0,
    saved: undefined,
    onChange: () => (sessions.saved = sessions.count),
  };
  const edge = serveSparkplug({
    ...{ plant: world.plant, url: `mqtt://127.0.0.1:${mosquitto.port}`, group: 'Crackle', node, sessions },
    reporter: { warn: (text) => warnings.push(text) },
    ...setting,
  });
  onTestFinished(() => edge.close());
  const all = (type) => heard.filter((message) => message.type === type);
  return {
    ...{ world, heard, warnings, sessions, edge, all },
    born: (times = 1) => until(() => all('NBIRTH').length >= times && heard.at(-1).type !== 'NBIRTH'),
    values: (name, device = 'blade') => valuesIn(heard, device, name),
    bdSeqs: (type) => all(type).map(({ metrics }) => Number(metrics[0].value)),
    askForRebirth: () =>
      client.publish(`spBv1.0/Crackle/NCMD/${node}`, encode([{ ...rebirthMetric(), value: true }])),
    announce: (online) =>
      client.publishAsync(
        `spBv1.0/STATE/${setting.primaryHost}`,
        JSON.stringify({ online, timestamp: Date.now() }),
        {
          qos: 1,
          retain: true,
        },
      ),
  };
}

it('is born again as a whole for new sensors, new metrics and a sensor that is back', async () => {
  const { world, heard, all, values, bdSeqs } = await site();
  await until(() => all('NDATA').length > 0);
  world.pass(8);
  await until(() => all('DDEATH').length > 0);
  world.pass(1, () => void ['1', '2'].map((sensor) => world.hear(sensor)));
  world.plant.add('stages', stageRecord(0.875, { asset: 'blade', sensor: '1' }));
  await until(
    () => values('Stages/severity/Label', 'blade:1').length > 0 && values('Quality', 'blade:2').length > 0,
  );

  expect(faultsIn(heard)).toEqual([]);
  expect(values('Quality', 'blade:1')).toEqual(['good', 'silent', 'good']);
  expect(values('Stages/severity/ProbabilityOf/severe', 'blade:1')).toEqual([0.875]);
  expect([bdSeqs('NBIRTH'), bdSeqs('NDEATH')]).toEqual([[0, 0], []]);
});

it('tells every change of an alarm, however close together, also of one that no birth has declared', async () => {
  const { world, heard, born, values } = await site();
  await born();
  for (const active of [true, false, true, false]) world.judge({ active });
  for (const active of [true, false]) world.judge({ asset: 'tower', active });
  await until(() => values('Alarms/drift/State', 'tower').at(-1) === 'returned');
  await sleep(1500);

  expect(values('Alarms/drift/Active')).toEqual([false, true, false, true, false]);
  expect(values('ActiveAlarms')).toEqual([0, 1, 0, 1, 0]);
  expect(values('Alarms/drift/Active', 'tower')).toEqual([false, true, false]);
  expect(faultsIn(heard)).toEqual([]);
});

it('declares 200 new assets and their alarms in one rebirth, without a pause', async () => {
  const { world, heard, all, born, values } = await site();
  await born();
  const assets = Array.from({ length: 200 }, (_, at) => `tower-${at}`);
  for (const asset of assets) world.judge({ asset });
  await until(() => values('Alarms/drift/Active', assets.at(-1)).length > 0);

  expect(assets.flatMap((asset) => values('Alarms/drift/Active', asset))).toEqual(assets.map(() => true));
  const birthsMs = all('NBIRTH').map(({ timestamp }) => Number(timestamp));
  expect(birthsMs).toHaveLength(2);
  expect(birthsMs[1] - birthsMs[0]).toBeLessThan(4000);
  expect(faultsIn(heard)).toEqual([]);
});

it.each([false, true])(
  'shows an alarm that is raised again while active (acknowledged: %s)',
  async (isAcknowledged) => {
    const { world, born, values } = await site();
    await born();
    world.judge();
    if (isAcknowledged)
      await world.sender.submit({
        action: 'acknowledge',
        asset: 'blade',
        rule: 'drift',
        by: 'a',
        via: 'opcua',
      });
    world.raiseAgain('Worse.');
    await until(() => values('Alarms/drift/Message').includes('Worse.'));

    expect(values('Alarms/drift/Occurrence')).toEqual([0, 1, 2]);
    expect(values('Alarms/drift/Active')).toEqual([false, true]);
    const again = isAcknowledged ? ['acknowledged', 'unacknowledged'] : [];
    expect(values('Alarms/drift/State')).toEqual(['normal', 'unacknowledged', ...again]);
  },
);

it('tells once of an alarm that came and went while the server was away', async () => {
  const wire = await startWire(mosquitto.port);
  const { world, heard, all, born, values, askForRebirth } = await site({
    url: `mqtt://127.0.0.1:${wire.port}`,
  });
  await born();
  wire.unplug();
  await until(() => all('NDEATH').length > 0);
  for (const active of [true, false]) world.judge({ active });
  await sleep(100);
  await wire.plugIn();
  await born(2);
  askForRebirth();
  await born(3);
  await sleep(200);
  expect(values('Alarms/drift/Active')).toEqual([false, true, false]);
  expect(faultsIn(heard)).toEqual([]);
});

it('waits for its primary host, and tells it what came and went meanwhile', async () => {
  const { world, heard, all, born, values, announce, askForRebirth, bdSeqs } = await site({
    primaryHost: 'scada',
  });
  await announce(true);
  await born();
  announce(false);
  askForRebirth();
  await until(() => all('NDEATH').length > 0);
  for (const active of [true, false]) world.judge({ active });
  await sleep(1500);
  expect(heard.at(-1).type).toBe('NDEATH');
  await announce(true);
  await until(() => values('Alarms/drift/State').at(-1) === 'returned');
  await sleep(200);
  expect(values('Alarms/drift/Active')).toEqual([false, true, false]);
  expect([bdSeqs('NBIRTH'), faultsIn(heard)]).toEqual([[0, 1], []]);
});

it('gives each CONNECT the next bdSeq, answered or not, and none to an attempt that reaches nobody', async () => {
  const wire = await startWire(mosquitto.port);
  const url = `mqtt://127.0.0.1:${wire.port}`;
  const first = await site({ url, count: 254 });
  await first.born();
  wire.mode = 'hang up';
  wire.cut();
  await until(() => wire.bdSeqs.length === 2);
  wire.unplug();
  await until(() => first.warnings.some((text) => text.includes('ECONNREFUSED')));
  wire.mode = 'pass';
  await wire.plugIn();
  await first.born(2);
  await first.edge.close();
  await until(() => first.all('NDEATH').length === 2);
  const restarted = await site({ url, count: first.sessions.saved });
  await restarted.born();

  expect(wire.bdSeqs).toEqual([254, 255, 0, 1]);
  expect([first.bdSeqs('NBIRTH'), first.bdSeqs('NDEATH'), restarted.bdSeqs('NBIRTH')]).toEqual([
    [254, 0],
    [254, 0],
    [1],
  ]);
});

it.each([
  ['TLS, with a password', tls],
  ['a WebSocket', { url: `ws://127.0.0.1:${mosquitto.webPort}` }],
])('reports over %s', async (_, setting) => {
  const { world, born, values, warnings, sessions } = await site(setting);
  await born();
  world.judge();
  await until(() => values('Alarms/drift/Active').at(-1));
  expect([warnings, sessions.saved]).toEqual([[], 1]);
});

it.each([
  ['a wrong password', { password: 'a slip' }, /Not authorized/, 1],
  ['a certificate that it does not trust', { ca: undefined }, /self.signed certificate/, 0],
  ['a certificate of another name', { url: tls.url.replace('127.0.0.1', 'localhost') }, /does not match/, 0],
  ['a port that wants TLS', { url: tls.url.replace('mqtts', 'mqtt') }, /closed the connection|ECONNRESET/, 1],
])('warns of %s, and publishes nothing', async (_, mistake, warning, connects) => {
  const { heard, warnings, sessions, edge } = await site({ ...tls, ...mistake });
  await until(() => warnings.length > 0);
  await edge.close();
  expect(warnings).toEqual([expect.stringMatching(warning)]);
  expect(warnings[0]).not.toMatch(/sesame|a slip/);
  expect([heard, sessions.count]).toEqual([[], connects]);
});

import { decodePayload } from 'sparkplug-payload/lib/sparkplugbpayload.js';
import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { Reports } from '../../src/gateway/sparkplug/reports.ts';
import { UntoldAlarms } from '../../src/gateway/sparkplug/untold-alarms.ts';
import { faultsIn, valuesIn } from '../support/mosquitto.ts';
import { testPlant } from '../support/plant.ts';
import { stateRecord } from '../support/records.ts';

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

/** A node that has just been born. */
function reporting(world) {
  const sent = [];
  const untold = new UntoldAlarms();
  world.plant.on('alarm', untold.add);
  const reports = new Reports(world.plant, untold, 7, (type, device, payload) =>
    sent.push({ type, device, ...decodePayload(payload) }),
  );
  reports.birth();
  /** What the node says after some seconds, but for its own data and that of the sensors. */
  const news = (seconds = 0) => {
    const from = sent.length;
    vi.advanceTimersByTime(seconds * 1000);
    reports.update();
    return sent
      .slice(from)
      .map(({ type, device }) => (device ? `${type} ${device}` : type))
      .filter((line) => !/^NDATA|^DDATA.*:/.test(line));
  };
  return { sent, reports, news };
}

it('lets a silent sensor die and be born again with the node, while its asset tells why', () => {
  const world = testPlant();
  world.pass(1, () => world.hear('a/b#'));
  const { news, sent } = reporting(world);
  expect(news()).toEqual([]);
  world.pass(8);
  expect(news(8)).toEqual(['DDATA blade', 'DDEATH blade:a%2Fb%23']);
  const metric = (name) => sent.at(-3).metrics.find((metric) => metric.name === name);
  expect(metric('Alarms/health-silent/Active').value).toBe(true);
  expect(metric('EventRate').properties.Quality.value).toBe(0);
  expect(news()).toEqual([]);
  world.pass(1, () => world.hear('a/b#'));
  expect(news()).toEqual(['DDATA blade', 'NBIRTH', 'DBIRTH blade', 'DBIRTH blade:a%2Fb%23']);
  expect(faultsIn(sent)).toEqual([]);
});

it('declares a new rule after a pause, but at once when it raises an alarm', () => {
  const world = testPlant();
  world.pass(1, () => world.hear());
  const { news, sent } = reporting(world);
  const births = ['NBIRTH', 'DBIRTH blade', 'DBIRTH blade:1'];
  world.judge({ active: false });
  expect(news()).toEqual([]);
  expect(news(6).slice(-3)).toEqual(births);
  world.judge();
  expect(news()).toEqual(['DDATA blade']);
  world.judge({ rule: 'surge' });
  expect(news()).toEqual(['DDATA blade', ...births]);
  expect(valuesIn(sent, 'blade', 'Alarms/surge/Active')).toEqual([true]);
  expect(faultsIn(sent)).toEqual([]);
});

it('gathers 1,000 sensors that appear over 20 s in three rebirths, and holds back no alarm meanwhile', () => {
  const world = testPlant({ silentSeconds: 3600 });
  world.judge({ active: false });
  const { news, sent } = reporting(world);
  for (let second = 0; second < 60; second++) {
    for (let at = 0; at < 50 && second < 20; at++) world.hear(String(50 * second + at));
    world.pass(1);
    const active = second % 2 === 0;
    world.judge({ active });
    const from = sent.length;
    news(1);
    const first = sent.slice(from).find(({ device }) => device === 'blade');
    expect([first.type, valuesIn([first], 'blade', 'Alarms/drift/Active')]).toEqual(['DDATA', [active]]);
  }
  expect(sent.filter(({ type }) => type === 'NBIRTH')).toHaveLength(1 + 3);
  expect(valuesIn(sent, 'blade:999', 'Quality')).toEqual(['good']);
  expect(faultsIn(sent)).toEqual([]);
});

it('needs no birth for a metric that goes and comes back', () => {
  const world = testPlant();
  world.pass(1, () => world.hear());
  const counts = [
    [3, 1],
    [1, 1],
  ];
  world.chain('1', counts);
  const { news, sent, reports } = reporting(world);
  world.plant.add('states', stateRecord({ asset: 'blade', sensor: '1', runId: 'next' }));
  expect(news(60)).not.toContain('NBIRTH');
  reports.birth();
  world.chain('1', counts);
  expect(news(60)).not.toContain('NBIRTH');
  expect(valuesIn(sent, 'blade:1', 'Transitions/0to1')).toEqual([0.25, null, 0.25]);
});

it('lets dead sensors die only after all births', () => {
  const world = testPlant();
  world.hear('dead');
  world.pass(8, () => world.hear('live'));
  const { sent } = reporting(world);
  expect(sent.map(({ type }) => type)).toEqual(['NBIRTH', 'DBIRTH', 'DBIRTH', 'DBIRTH', 'DDEATH']);
});

it('counts to 255, and from 0 after every birth of the node', () => {
  const world = testPlant();
  for (let sensor = 0; sensor < 300; sensor++) world.hear(String(sensor));
  world.pass(1);
  const { sent, reports } = reporting(world);
  reports.birth();
  expect(sent.map(({ seq }) => Number(seq))).toEqual(
    Array.from({ length: 604 }, (_, at) => (at % 302) % 256),
  );
  expect(sent[302]).toMatchObject({ type: 'NBIRTH', metrics: { 0: { name: 'bdSeq', type: 'Int64' } } });
});

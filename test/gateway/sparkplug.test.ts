import { decodePayload } from 'sparkplug-payload/lib/sparkplugbpayload.js';
import { expect, it } from 'vitest';
import { Reports } from '../../src/gateway/sparkplug/reports.ts';
import { testPlant } from '../support/plant.ts';

function reporting(world) {
  const sent = [];
  const reports = new Reports(world.plant, 7, (type, device, payload) =>
    sent.push({ type, device, ...decodePayload(payload) }),
  );
  /** What is said of devices since the last call. */
  const news = () => {
    const from = sent.length;
    reports.update();
    return sent.slice(from).flatMap(({ type, device }) => (device ? `${type} ${device}` : []));
  };
  return { sent, reports, news };
}

it('lets a silent sensor die and be born again, while its asset tells why', () => {
  const world = testPlant();
  const { news, sent } = reporting(world);
  world.pass(1, () => world.hear('a/b#'));
  expect(news()).toEqual(['DBIRTH blade', 'DBIRTH blade:a%2Fb%23']);
  expect(news()).toEqual([]);
  world.pass(8);
  expect(news()).toEqual(['DDATA blade', 'DDATA blade:a%2Fb%23', 'DDEATH blade:a%2Fb%23']);
  const metric = (name) => sent.at(-3).metrics.find((metric) => metric.name === name);
  expect(metric('Alarms/health-silent/Active').value).toBe(true);
  expect(metric('EventRate').properties.Quality.value).toBe(0);
  expect(news()).toEqual([]);
  world.pass(1, () => world.hear('a/b#'));
  expect(news()).toEqual(['DDATA blade', 'DBIRTH blade:a%2Fb%23']);
});

it('declares a new rule in a birth before it sends its data', () => {
  const world = testPlant();
  const { news } = reporting(world);
  world.pass(1, () => world.hear());
  news();
  world.judge({ active: false });
  expect(news()).toEqual(['DBIRTH blade', 'DBIRTH blade:1']);
});

it('counts to 255, and from 0 after every birth of the node', () => {
  const world = testPlant();
  for (let sensor = 0; sensor < 300; sensor++) world.hear(String(sensor));
  world.pass(1);
  const { sent, reports } = reporting(world);
  reports.update();
  reports.rebirth();
  expect(sent.map(({ seq }) => Number(seq))).toEqual(
    Array.from({ length: 604 }, (_, at) => (at % 302) % 256),
  );
  expect(sent[302]).toMatchObject({ type: 'NBIRTH', metrics: { 0: { name: 'bdSeq', type: 'Int64' } } });
});

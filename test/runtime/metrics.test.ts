import { expect, onTestFinished, test } from 'vitest';
import { KINDS } from '../../src/records/kinds.ts';
import { BatchCounts } from '../../src/runtime/batch-counts.ts';
import { MAX_LABELLED_SENSORS, Metrics } from '../../src/runtime/metrics.ts';
import { serveMetrics } from '../../src/runtime/metrics-server.ts';

function work(records) {
  const counts = new BatchCounts();
  for (const record of records) counts.wrote(KINDS[record.kind].topic, record);
  return counts;
}

async function served(metrics, address) {
  const server = await serveMetrics(metrics, address);
  onTestFinished(server.close);
  return server.url;
}

test('sensors past the limit share one series, and none of their events is lost', async () => {
  const metrics = new Metrics(['signal'], []);
  const events = Array.from({ length: 1000 }, (_, n) => ({
    kind: 'event',
    asset: `turbine "${n}"\n`,
    sensor: '1',
  }));
  metrics.committed('signal', work(events), 0.01);

  const lines = (await metrics.registry.metrics())
    .split('\n')
    .filter((line) => /^crackle_events_total/.test(line));
  expect(lines).toHaveLength(MAX_LABELLED_SENSORS + 1);
  expect(lines[0]).toBe('crackle_events_total{asset="turbine \\"0\\"\\n",sensor="1"} 1');
  expect(lines.at(-1)).toBe('crackle_events_total{asset="(other)",sensor="(other)"} 800');
});

test('a stage is ready, and reports its lag and chains, only while it holds its partitions', async () => {
  const metrics = new Metrics(['states'], []);
  const url = await served(metrics, '0');
  const get = async (path) => {
    const response = await fetch(url + path);
    return `${response.status} ${await response.text()}`;
  };
  expect(await get('/healthz')).toBe('200 ok\n');
  expect(await get('/readyz')).toBe('503 not ready: states\n');

  metrics.assigned('states', () => [{ topic: 'events', partition: 2, lag: 7 }]);
  const probabilities = [
    [0.8, 0.2],
    [0.46, 0.54],
  ];
  metrics.committed('states', work([{ kind: 'transition', asset: 'a', sensor: '1', probabilities }]), 0.01);
  expect(await get('/readyz')).toBe('200 ready\n');
  expect(await get('/metrics')).toContain(
    'crackle_consumer_lag{stage="states",topic="events",partition="2"} 7',
  );
  expect(await get('/metrics')).toContain('probability{asset="a",sensor="1",from="1",to="0"} 0.46');

  metrics.released('states');
  expect(await get('/metrics')).not.toMatch(/_(lag|probability)\{/);
});

test('workers on one machine find ports of their own on loopback, unless one is named', async () => {
  const metrics = new Metrics([], []);
  const [first, second] = [await served(metrics), await served(metrics)];
  expect(first).toMatch(/^http:\/\/127\.0\.0\.1:/);
  expect(second).not.toBe(first);
  await expect(serveMetrics(metrics, new URL(first).host)).rejects.toThrow(/in use.*another --metrics/);
  await expect(serveMetrics(metrics, 'localhost')).rejects.toThrow(/PORT or HOST:PORT/);
});

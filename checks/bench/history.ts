/** A gateway with a simulated year of 64 sensors and 30 million events. It needs Linux, and 25 GB of disk. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { nextAlarm } from '../../src/models/alarm-lifecycle.ts';
import type { Alarm } from '../../src/records/generated.ts';
import { type Cluster, withCluster } from '../../src/runtime/kafka/cluster.ts';
import { Publisher } from '../../src/runtime/kafka/publisher.ts';
import { DEFAULT_PARTITIONS } from '../../src/runtime/kafka/topics.ts';
import { startCrackle } from '../../test/support/background.ts';
import { scratchFolder } from '../../test/support/command-line.ts';
import { conditionRecord } from '../../test/support/plant.ts';
import { check, figure, section } from '../lib/checks.ts';
import { kafkaFlags, startBroker } from '../lib/kafka.ts';
import { median, until } from '../lib/time.ts';
import { memoryOf } from '../lib/usage.ts';
import { timeDashboard } from './lib/dashboard-in-browser.ts';
import { hits, nameOf, SENSORS, writeYear, YEAR_US } from './lib/simulated-year.ts';

const EVENTS = 30_000_000;
const PER_SECOND = 10_000;
const ALL = ['events', 'states', 'transitions'];
/** Small, so that waveforms have to make room during the storm. */
const WAVEFORM_GB = 2;

// Making the year takes longer than all the rest, so HISTORY may name a copy of one that was made before.
const data = process.env.HISTORY ?? scratchFolder();
if (!process.env.HISTORY) await writeYear(data, EVENTS);
await using broker = await startBroker();
const connection = { brokers: broker.address, namespace: 'year' };
const config = join(scratchFolder(), 'gateway.yaml');
writeFileSync(config, `silentSeconds: 3600\nhistory: { waveformGb: ${WAVEFORM_GB} }\n`);
const liveFromUs = Date.now() * 1000;
let [sent, statesSent] = [0, 0];
let peakMb = 0;

section(`A gateway with ${SENSORS} sensors and ${EVENTS.toLocaleString('en-US')} simulated events`);
let gateway = await startGateway();
await withCluster(connection, async (cluster) => {
  await send(cluster, SENSORS, SENSORS);
  await timeViews();

  // A million are enough for each pass of sorting to have its usual share.
  await timeStorm(cluster, 1_000_000, ['events']);
  await timeStorm(cluster, 300_000, ALL);
  await restart('after kill -9');
  check('it has every event and state once', await hasAll(), `${sent} and ${statesSent} were sent`);
  const stop = new AbortController();
  const flow = send(cluster, Infinity, 10 * SENSORS, ALL, stop.signal);
  await timeDashboard(gateway.url, SENSORS);
  stop.abort();
  await flow;
});
await stopGateway();
check('it stays under 600 MB', peakMb < 600, `${peakMb.toFixed(0)} MB at most`);

async function startGateway() {
  const flags = [
    ...kafkaFlags(connection),
    '--data',
    data,
    '--config',
    config,
    '--dashboard',
    0,
    '--metrics',
    0,
  ];
  const started = startCrackle('gateway', ...flags);
  await started.says(/serves the namespace/);
  return { ...started, url: (await started.says(/Dashboard: (\S+)/))[1] };
}

async function stopGateway(): Promise<void> {
  peakMb = Math.max(peakMb, memoryOf(gateway.pid).peakMb);
  await gateway.stop('SIGKILL');
}

async function restart(when: string): Promise<void> {
  await stopGateway();
  const ms = await millisecondsOf(async () => {
    gateway = await startGateway();
    await get('sensor', nameOf(0));
  });
  check(
    `a restart ${when} serves a sensor's whole history within 5 s`,
    ms <= 5000,
    `${(ms / 1000).toFixed(1)} s`,
  );
}

/** Each sensor once, on a day of its own, so that no answer comes from a cache. */
async function timeViews(): Promise<void> {
  for (const [name, seconds] of Object.entries({ year: 365 * 86_400, day: 86_400, minute: 60 })) {
    const timesMs: number[] = [];
    const counts: number[] = [];
    for (let channel = 0; channel < SENSORS; channel++) {
      const from =
        YEAR_US[0] / 1e6 + (name === 'year' ? 0 : Math.floor((364 * channel) / (SENSORS - 1)) * 86_400);
      const ask = async (): Promise<void> => {
        const { data } = await get('sensor', { ...nameOf(channel), from, to: from + seconds });
        counts.push(data.eventBins.reduce((sum: number, [, events]: number[]) => sum + events, 0));
      };
      timesMs.push(await millisecondsOf(ask));
    }
    const [longestMs, events] = [Math.max(...timesMs), counts.reduce((a, b) => a + b)];
    const isTrue =
      Math.abs(events - (EVENTS * seconds) / (365 * 86_400)) <= (name === 'year' ? 0 : SENSORS / 2);
    check(
      `each sensor's view of a ${name} within 0.5 s`,
      longestMs <= 500 && isTrue,
      `median ${median(timesMs).toFixed(0)} ms, longest ${longestMs.toFixed(0)} ms, ${events} events in all`,
    );
  }
}

/**
 * On two cores the publisher and the broker alone are busy at this rate, so the storm is written while the gateway is
 * frozen. It then reads it as it would a live one, for the current view and for the history.
 */
async function timeStorm(cluster: Cluster, events: number, topics: string[]): Promise<void> {
  gateway.signal('SIGSTOP');
  await send(cluster, events, PER_SECOND, topics);
  const alarms = await Publisher.open(cluster, DEFAULT_PARTITIONS);
  const alarmsMs: number[] = [];
  gateway.signal('SIGCONT');
  const ms = await millisecondsOf(async () => {
    while (!(await hasAll())) {
      alarmsMs.push(await timeAlarm(alarms, alarmsMs.length + 1));
      await sleep(2000);
    }
  });
  await alarms.close();
  const rate = Math.round((1000 * events) / ms);
  check(
    `it keeps up with ${PER_SECOND} events a second (${topics.join(', ')})`,
    rate >= PER_SECOND,
    `${rate} a second`,
  );
  figure(
    'meanwhile, from an alarm in its topic to the overview',
    `median ${median(alarmsMs).toFixed(0)} ms, longest ${Math.max(...alarmsMs).toFixed(0)} ms`,
  );
}

/** Each event has its waveform, and is at the wall clock's time. */
async function send(
  cluster: Cluster,
  events: number,
  perSecond: number,
  topics = ALL,
  signal?: AbortSignal,
): Promise<void> {
  const publisher = await Publisher.open(cluster, DEFAULT_PARTITIONS);
  const startMs = Date.now();
  for (let index = 0; index < events && !signal?.aborted; index++, sent++) {
    const dueMs = startMs + (1000 * index) / perSecond;
    if (dueMs > Date.now() + 20) await sleep(dueMs - Date.now());
    const name = nameOf(sent % SENSORS);
    const own = {
      ...name,
      runId: 'live',
      timeUs: Math.round(1000 * dueMs),
      eventId: `${name.asset}/${name.sensor}/live/${sent}`,
    };
    for (const [topic, record] of hits[sent % hits.length])
      if (topics.includes(topic)) await publisher.send(topic, { ...record, ...own });
    if (topics.includes('states')) statesSent++;
  }
  await publisher.flush();
  await publisher.close();
}

async function timeAlarm(publisher: Publisher, occurrence: number): Promise<number> {
  const alarm = nextAlarm(undefined, conditionRecord({ ...nameOf(0), timeUs: Date.now() * 1000 })) as Alarm;
  await publisher.send('alarms', { ...alarm, occurrence });
  await publisher.flush();
  const isShown = async (): Promise<boolean> =>
    (await get('overview')).alarms.some(
      (one: Alarm) => one.rule === alarm.rule && one.occurrence === occurrence,
    );
  return millisecondsOf(() => until(isShown, 600_000, 50));
}

async function hasAll(): Promise<boolean> {
  const { events, states } = await get('v1/summary', { from: new Date(liveFromUs / 1000).toISOString() });
  const judged = states.reduce((sum: number, state: { events: number }) => sum + state.events, 0);
  if (events > sent || judged > statesSent)
    throw new Error(`The history has too many: ${events} and ${judged}.`);
  return events === sent && judged === statesSent;
}

async function get(path: string, query: object = {}) {
  const response = await fetch(`${gateway.url}/api/${path}?${new URLSearchParams({ ...query })}`);
  if (!response.ok) throw new Error(`${path}: ${await response.text()}\n${gateway.output()}`);
  return response.json();
}

async function millisecondsOf(work: () => Promise<unknown>): Promise<number> {
  const startMs = performance.now();
  await work();
  return performance.now() - startMs;
}

/** The dashboard with 64 sensors and a million simulated events, in a real browser. */
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import type { Page } from 'playwright-core';
import { LOOPBACK } from '../../src/address.ts';
import { simulateCoupon } from '../../src/daq/simulator/coupon.ts';
import { feedOf } from '../../src/feeds/feeds.ts';
import { eventsOf } from '../../src/feeds/read-events.ts';
import { startClock } from '../../src/gateway/clock.ts';
import { CommandSender } from '../../src/gateway/command-sender.ts';
import { Health } from '../../src/gateway/health.ts';
import { Dashboard } from '../../src/gateway/http/dashboard.ts';
import { serveHttp } from '../../src/gateway/http/server.ts';
import { Users } from '../../src/gateway/users.ts';
import { fixedCatalog } from '../../src/models/catalog.ts';
import { StatesModel } from '../../src/models/states/model.ts';
import { trainStatesModel } from '../../src/models/states/train.ts';
import type { StreamRecord } from '../../src/records/stream.ts';
import { silent } from '../../src/reporter.ts';
import { EmbeddedRunner } from '../../src/runtime/embedded-runner.ts';
import { loadTopology } from '../../src/runtime/topology-file.ts';
import { Plant } from '../../src/views/current/plant.ts';
import { launchChromium } from '../../test/support/chromium.ts';
import { check, figure, section } from '../lib/checks.ts';

const [EVENTS, SENSORS, SENSORS_PER_ASSET] = [1_000_000, 64, 4];
const EVENT_SPACING_US = 100_000;
const WATCHED_S = 15;

setFlagsFromString('--expose-gc');
const collectGarbage: () => void = runInNewContext('gc');

const topology = await loadTopology();
const coupon = feedOf(simulateCoupon().labelledHits);
const model = await StatesModel.open(await trainStatesModel(eventsOf([coupon], topology, silent)));

/** For each hit of one coupon, the records that a gateway would read. */
const byEvent = new Map<string, [topic: string, record: StreamRecord][]>();
const runner = new EmbeddedRunner(topology, fixedCatalog([model]));
for await (const { topic, records } of runner.run(coupon.topic, coupon.records())) {
  for (const record of ['events', 'states', 'transitions'].includes(topic) ? records : []) {
    if ('eventId' in record)
      byEvent.set(record.eventId, [...(byEvent.get(record.eventId) ?? []), [topic, record]]);
  }
}
const hits = [...byEvent.values()];

const plant = new Plant();
const dashboard = new Dashboard(plant, {
  title: 'simulated plant',
  topology,
  positions: () => [],
  liveModels: () => new Map([[model.task, model.id]]),
  modelFolder: () => model.folder,
});

/** Each sensor hears those hits in turn, and the first sensors get furthest into the coupon's failure. */
let fed = 0;
function feed(events: number): void {
  for (const end = fed + events; fed < end; fed++) {
    const [channel, step] = [fed % SENSORS, Math.floor(fed / SENSORS)];
    const [asset, sensor] = [
      `blade-${Math.floor(channel / SENSORS_PER_ASSET)}`,
      `${channel % SENSORS_PER_ASSET}`,
    ];
    const wear = 0.85 * (1 - channel / SENSORS) * (fed / EVENTS);
    const timeUs = step * EVENT_SPACING_US;
    const own = { asset, sensor, timeUs, eventId: [asset, sensor, model.id, timeUs].join('/') };
    for (const [topic, record] of hits[Math.floor(wear * hits.length) + ((37 * step + channel) % 251)]) {
      plant.add(topic, { ...record, ...own });
    }
  }
}

function heldMb(): number {
  collectGarbage();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return Math.round((heapUsed + arrayBuffers) / 1e6);
}

async function browserMb(page: Page): Promise<number> {
  const session = await page.context().newCDPSession(page);
  await session.send('HeapProfiler.collectGarbage');
  return Number(((await session.send('Runtime.getHeapUsage')).usedSize / 1e6).toFixed(1));
}

async function timed(claim: string, limitS: number, work: () => Promise<unknown>): Promise<void> {
  const startMs = performance.now();
  await work();
  const seconds = (performance.now() - startMs) / 1000;
  check(`${claim} within ${limitS} s`, seconds <= limitS, `${seconds.toFixed(2)} s`);
}

/** How long a timer in the page has to wait at worst, which is what a click would. */
const longestStallMs = (page: Page, seconds: number): Promise<number> =>
  page.evaluate(async (forMs) => {
    let longest = 0;
    for (const endMs = performance.now() + forMs; performance.now() < endMs; ) {
      const beforeMs = performance.now();
      await new Promise((wake) => setTimeout(wake, 10));
      longest = Math.max(longest, performance.now() - beforeMs - 10);
    }
    return Math.round(longest);
  }, 1000 * seconds);

section(`The dashboard, with ${SENSORS} sensors and ${EVENTS.toLocaleString('en-US')} simulated events`);
const held = [heldMb()];
const startMs = performance.now();
for (let quarter = 0; quarter < 4; quarter++) {
  feed(EVENTS / 4);
  held.push(heldMb());
}
figure('events taken in per second', `${Math.round(EVENTS / (performance.now() - startMs))},000`);
check("the gateway's memory stops growing", held[4] <= 1.2 * held[1], `${held.join(', ')} MB by quarters`);

const sender = new CommandSender(plant, async (command) => plant.add('conditions', command));
const server = await serveHttp({
  dashboard,
  sender,
  users: new Users(),
  host: LOOPBACK,
  port: 0,
  reporter: silent,
});
const stopClock = startClock(new Health(plant, { silentSeconds: 60 }), sender);
const flow = setInterval(() => feed(SENSORS), EVENT_SPACING_US / 1000);

const browser = await launchChromium();
const page = await browser.newPage({ viewport: { width: 1920, height: 1080 } });
await timed('the first view', 2, async () => {
  await page.goto(server.url);
  await page
    .locator('.sparkline')
    .nth(SENSORS - 1)
    .waitFor();
});
await timed("a sensor's figures", 2, async () => {
  await page.locator('.asset a').first().click();
  await page.locator('.markov').waitFor();
});
await timed("an event's waveform", 1, async () => {
  await page.locator('.aside .link').first().click();
  await page.locator('dialog canvas').first().waitFor();
});
await page.keyboard.press('Escape');

await longestStallMs(page, 3);
const firstMb = await browserMb(page);
const stallMs = await longestStallMs(page, WATCHED_S);
const lastMb = await browserMb(page);
check(`while events flow for ${WATCHED_S} s, no stall over 200 ms`, stallMs <= 200, `${stallMs} ms`);
check("the browser's heap stays level", lastMb <= firstMb + 2, `${firstMb} MB, then ${lastMb} MB`);

clearInterval(flow);
stopClock();
server.close();
await browser.close();

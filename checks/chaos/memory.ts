/**
 * A worker's memory against a backlog and over a long run, and how quickly it stops. Linux only.
 * Usage: node checks/chaos/memory.ts backlog|soak [--minutes 30]
 */

import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { type CouponOptions, simulateCoupon } from '../../src/daq/simulator/coupon.ts';
import { feedOf } from '../../src/feeds/feeds.ts';
import { publish } from '../../src/jobs/publish.ts';
import type { Connection } from '../../src/runtime/kafka/client.ts';
import { metricTotal, startCrackle } from '../../test/support/background.ts';
import { scratchFolder } from '../../test/support/command-line.ts';
import { trainModels } from '../../test/support/scenario.ts';
import { check, figure, section } from '../lib/checks.ts';
import { startBroker } from '../lib/kafka.ts';
import { median, until } from '../lib/time.ts';
import { memoryOf } from '../lib/usage.ts';

const LIMIT_MB = 512;
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { minutes: { type: 'string', default: '30' } },
});
const folder = scratchFolder();
const models = await trainModels(folder);

async function startWorker({ brokers }: Connection) {
  const worker = startCrackle('run', '--brokers', brokers, '--metrics', 0, '--model', ...models);
  const [, url] = await worker.says(/Metrics: (\S+)\/metrics/);
  const metric = (name: string): Promise<number> => metricTotal(url, `crackle_${name}`);
  return { ...worker, metric };
}

function checkPeak(peakMb: number): void {
  check(
    `the worker stays under ${LIMIT_MB} MB`,
    peakMb < LIMIT_MB,
    `at most ${peakMb.toFixed(0)} MB resident`,
  );
}

async function backlog(connection: Connection): Promise<void> {
  const coupons = [1, 2, 3, 4, 5, 6].map(
    (seed): CouponOptions => ({
      seed,
      asset: `coupon-${seed}`,
      durationS: 40,
      hitsPerSecond: 10,
      sensors: 4,
    }),
  );
  const storm = simulateCoupon({
    asset: 'storm',
    durationS: 300,
    hitsPerSecond: 100,
    fails: false,
  }).labelledHits;
  const sources = [...coupons.map((options) => simulateCoupon(options).source), storm];
  const { samples, records } = await publish({ ...connection, feeds: sources.map(feedOf) });
  section(`A backlog of ${((2 * samples) / 1e9).toFixed(1)} GB in ${records} simulated records`);

  const first = await startWorker(connection);
  await until(async () => (await first.metric('samples_total')) > samples / 2, 1_800_000);
  const firstPeakMb = memoryOf(first.pid).peakMb;
  const startMs = Date.now();
  const code = await first.stop();
  const seconds = (Date.now() - startMs) / 1000;
  check(
    'SIGTERM halfway ends it within 5 s',
    code === 0 && seconds < 5,
    `exit ${code} after ${seconds.toFixed(1)} s`,
  );

  const second = await startWorker(connection);
  const isThrough = async (): Promise<boolean> =>
    (await second.metric('diagnoses_total')) > 0 && (await second.metric('consumer_lag')) === 0;
  check(
    'the next one works it off',
    await until(isThrough, 1_800_000),
    `${await second.metric('events_total')} events`,
  );
  checkPeak(Math.max(firstPeakMb, memoryOf(second.pid).peakMb));
  await second.stop();
}

async function soak(connection: Connection): Promise<void> {
  const durationS = 60 * Number(values.minutes);
  section(`${values.minutes} minutes of one 1 MS/s channel and eight sensors' hits, simulated`);
  const worker = await startWorker(connection);
  const coupon = (seed: number) =>
    simulateCoupon({ seed, asset: `coupon-${seed}`, durationS, sensors: 1, hitsPerSecond: 10, fails: false });
  const sources = [coupon(0).source, ...[1, 2, 3, 4, 5, 6, 7, 8].map((seed) => coupon(seed).labelledHits)];
  const published = Promise.all(
    sources.map((source) => publish({ ...connection, feeds: [feedOf(source)], pace: 1 })),
  );
  const medians: number[] = [];
  for (let sixth = 0; sixth < 6; sixth++) {
    const readings = [];
    for (let second = 0; second < durationS / 6; second++)
      readings.push(await sleep(1000, memoryOf(worker.pid).nowMb));
    medians.push(median(readings));
  }
  await published;
  figure('events', String(await worker.metric('events_total')));
  figure('stage restarts', String(await worker.metric('stage_restarts_total')));
  checkPeak(memoryOf(worker.pid).peakMb);
  const course = `medians of each sixth ${medians.map((mb) => mb.toFixed(0)).join(', ')} MB`;
  check('it grows by under 10% after the first third', medians[5] < 1.1 * medians[2], course);
  await worker.stop();
}

await using broker = await startBroker();
await (positionals[0] === 'soak' ? soak : backlog)({ brokers: broker.address, namespace: 'crackle' });

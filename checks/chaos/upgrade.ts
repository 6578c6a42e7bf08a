/**
 * A site that the release 0.1.0 ran carries on under this code, with nothing lost or doubled. The release is built from
 * the repository's history. With `--expired`, Kafka has dropped the groups' offsets before the upgrade.
 * `--topology` names the one that both run, and `--brokers` a cluster to use in place of a new local broker.
 */

import { execFileSync } from 'node:child_process';
import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual, parseArgs } from 'node:util';
import { packageFile } from '../../src/package-files.ts';
import type { Kind, RecordOf } from '../../src/records/stream.ts';
import { type Cluster, withCluster } from '../../src/runtime/kafka/cluster.ts';
import { committedRanges } from '../../src/runtime/kafka/read-topic.ts';
import { startProgram } from '../../test/support/background.ts';
import { BIN, readJsonLines, scratchFolder } from '../../test/support/command-line.ts';
import { saveCoupon } from '../../test/support/rule-inputs.ts';
import { check, section } from '../lib/checks.ts';
import { kafkaFlags, recordsIn, startBroker, withAdmin } from '../lib/kafka.ts';
import { until } from '../lib/time.ts';

const RELEASE = 'a7d6ae2';
const PATIENCE_MS = 120_000;
/** Longer than a record takes through all the stages. */
const QUIET_MS = 3000;
const SOUND = Array(20).fill(100);
const BREAK = [20_000];
const STAGES = ['signal', 'states', 'diagnosis'];

const { values: options } = parseArgs({
  options: {
    expired: { type: 'boolean' },
    topology: { type: 'string', default: 'composite' },
    brokers: { type: 'string' },
  },
});
const folder = scratchFolder();
const path = (name: string): string => join(folder, name);

function buildRelease(): string {
  const root = path('release');
  mkdirSync(root);
  execFileSync('git', ['archive', '--output', path('release.tar'), RELEASE], { cwd: packageFile('.') });
  execFileSync('tar', ['-xf', path('release.tar'), '-C', root]);
  execFileSync('make', ['build'], { cwd: root, stdio: 'inherit' });
  return join(root, 'dist/cli/main.js');
}

/** The command line of one version. */
function version(bin: string, flags: string[]) {
  const start = (...args: unknown[]) => startProgram(process.execPath, [bin, ...args]);
  const run = async (...args: unknown[]): Promise<string> => {
    const program = start(...args);
    if ((await program.exited) !== 0) throw new Error(`${args.join(' ')} failed:\n${program.output()}`);
    return program.output();
  };
  return {
    run,
    alarms: (...args: string[]) => run('alarms', ...args, ...flags),
    publish: (file: string, asset: string) => run('publish', file, '--name', asset, ...flags),
    worker: (...args: string[]) =>
      start('run', '--topology', options.topology, '--metrics', 0, ...args, ...flags),
    /** Starts a gateway, gives its samples of the metrics that come from records, and stops it. */
    async gatewayShows(...args: string[]): Promise<string[]> {
      writeFileSync(path('gateway.yaml'), 'silentSeconds: 3600\n');
      const listen = ['--config', path('gateway.yaml'), '--dashboard', 0, '--metrics', 0];
      const gateway = start('gateway', ...listen, ...args, ...flags);
      await gateway.says(/serves the namespace/);
      const metrics = await (await fetch((await gateway.says(/Metrics: (\S+)/))[1])).text();
      await gateway.stop();
      return (
        metrics
          .match(/^crackle_(alarm_firing|asset_inhibited|sensor_(state|rules_status|transitions))\{.*/gm)
          ?.sort() ?? []
      );
    },
    watcher: () => start('publish', '--watch', path('hub'), '--settle', 1, ...flags),
  };
}

async function upgrade(cluster: Cluster): Promise<void> {
  const flags = kafkaFlags(cluster.connection);
  const [old, now] = [version(buildRelease(), flags), version(BIN, flags)];

  async function read<K extends Kind>(topic: string, kind: K, asset?: string): Promise<RecordOf<K>[]> {
    const all = await Array.fromAsync(recordsIn(cluster, topic));
    return all.filter(
      (record): record is RecordOf<K> =>
        record.kind === kind && (!asset || ('asset' in record && record.asset === asset)),
    );
  }
  const loudHit = async (asset: string): Promise<string[]> =>
    (await read('alarms', 'alarm', asset))
      .filter(({ rule }) => rule === 'loud-hit')
      .map(({ state }) => state);
  const samples = async (): Promise<number> =>
    (await read('waveforms', 'waveform', 'hub')).reduce(
      (sum, { signal }) => sum + signal.samples.length / 2,
      0,
    );

  /** Gives up quietly, as the checks then tell what is missing. */
  const waitFor = (holds: () => Promise<boolean>) => until(holds, PATIENCE_MS, 500);
  async function quiet(): Promise<void> {
    const ends = () =>
      Promise.all(
        ['events', 'states', 'conditions', 'alarms'].map((topic) => committedRanges(cluster, topic)),
      );
    await waitFor(async () => isDeepStrictEqual(await ends(), await sleep(QUIET_MS).then(ends)));
  }

  const hits = new Map<string, number>();
  let files = 0;
  async function publishHits(by: typeof old, asset: string, peaks: number[]): Promise<void> {
    const file = path(`hits-${++files}.npz`);
    await saveCoupon(
      file,
      peaks.map((peak) => peak + files),
    );
    await by.publish(file, asset);
    hits.set(asset, (hits.get(asset) ?? 0) + peaks.length);
  }
  async function addRecording(number: number): Promise<void> {
    const name = `part-${number}.wav`;
    await old.run(
      'simulate',
      '--out',
      path(name),
      '--duration',
      1,
      '--sensors',
      1,
      '--no-failure',
      '--seed',
      number,
    );
    renameSync(path(name), join(path('hub'), name));
  }

  section(`The release ${RELEASE} runs a site`);
  for (const seed of [1, 2, 3])
    await old.run(
      'simulate',
      '--out',
      path(`coupon-${seed}.npz`),
      '--duration',
      4,
      '--no-failure',
      '--seed',
      seed,
    );
  await old.run('train', 'states', path('coupon-1.npz'), '--out', path('model'));
  await saveCoupon(path('bench.npz'), [...SOUND, ...BREAK]);
  await old.run(
    'run',
    '--model',
    path('model'),
    '--input',
    path('coupon-2.npz'),
    path('bench.npz'),
    '--out',
    path('run'),
  );

  mkdirSync(path('hub'));
  let [worker, watcher] = [old.worker('--model', path('model')), old.watcher()];
  await worker.says(/Stage states is running/);
  await addRecording(1);
  await old.publish(path('coupon-2.npz'), 'coupon');
  for (const asset of ['standing', 'shelved']) await publishHits(old, asset, [...SOUND, ...BREAK]);
  for (const asset of ['armed', 'wet']) await publishHits(old, asset, SOUND);
  await waitFor(async () => (await loudHit('shelved')).length > 0 && (await samples()) > 0);
  await old.alarms('shelve', 'shelved', 'loud-hit', '--for', '8h');
  await old.alarms('inhibit', 'wet', '--for', '8h', '--comment', 'rain');
  await quiet();
  await old.alarms('save', '--out', path('site.baselines.json'));
  const shown = await old.gatewayShows();
  await Promise.all([worker.stop(), watcher.stop()]);
  const shownNow = await now.gatewayShows('--data', path('history'));
  check(
    "from the release's checkpoint, this gateway shows the same alarms, states and rules",
    shown.some((line) => line.startsWith('crackle_sensor_state')) && isDeepStrictEqual(shownNow, shown),
    `${shownNow.filter((line) => shown.includes(line)).length} of ${shown.length} values`,
  );
  const before = {
    samples: await samples(),
    alarms: await read('alarms', 'alarm'),
    transitions: await read('transitions', 'transition', 'hub'),
  };
  const states = [await loudHit('standing'), await loudHit('shelved')].map((changes) => changes.at(-1));
  check(
    'it leaves an alarm standing and one shelved',
    String(states) === 'unacknowledged,shelved',
    String(states),
  );

  if (options.expired) {
    const groups = STAGES.map((stage) => cluster.named(stage));
    await withAdmin(cluster.connection.brokers, (admin) => admin.deleteGroups(groups));
  }
  // These come while no worker runs. A lone hit trips only a rule that has kept what it learned.
  await publishHits(old, 'armed', BREAK);
  await addRecording(2);

  section(`This code takes it over${options.expired ? ', after its offsets have expired' : ''}`);
  [worker, watcher] = [now.worker(), now.watcher()];
  await worker.says(/Stage states is running/);
  await now.publish(path('coupon-3.npz'), 'coupon');
  await publishHits(now, 'wet', BREAK);
  for (const asset of ['standing', 'shelved']) await publishHits(now, asset, SOUND);
  await waitFor(async () => (await samples()) > before.samples && (await loudHit('armed')).length > 0);
  await quiet();

  const events = await read('events', 'event');
  const counted = [...hits.keys()].map((asset) => events.filter((event) => event.asset === asset).length);
  check(
    'every hit is one event',
    isDeepStrictEqual(counted, [...hits.values()]),
    `${counted} of ${[...hits.values()]}`,
  );
  const ids = events.map(({ eventId }) => eventId).sort();
  check(
    'no event is doubled',
    new Set(ids).size === ids.length,
    `${new Set(ids).size} ids on ${ids.length} events`,
  );
  const judged = (await read('states', 'state')).map(({ eventId }) => eventId).sort();
  check(
    "the release's live model gives each one state",
    isDeepStrictEqual(judged, ids),
    `${judged.length} states`,
  );
  const transitions = await read('transitions', 'transition', 'hub');
  const totals = [before.transitions.at(-1), transitions[before.transitions.length]].map(
    (transition) => transition?.counts.flat().reduce((sum, count) => sum + count) ?? 0,
  );
  check(
    "the Markov counts of the watched folder's run go on",
    totals[0] > 10 && totals[1] === totals[0] + 1,
    totals.join(', then '),
  );
  const sent = await samples();
  check(
    'the watched folder sends only its new file',
    sent === 2 * before.samples,
    `${before.samples}, then ${sent} samples`,
  );

  const expectChanges = async (claim: string, asset: string, expected: string[]): Promise<void> => {
    await waitFor(async () => (await loudHit(asset)).length >= expected.length);
    check(
      claim,
      isDeepStrictEqual(await loudHit(asset), expected),
      (await loudHit(asset)).join(', ') || 'no alarm',
    );
  };
  await expectChanges('a break during the upgrade is announced once', 'armed', ['unacknowledged']);
  await expectChanges('the standing alarm stays', 'standing', ['unacknowledged']);
  await expectChanges('the shelf stays', 'shelved', ['unacknowledged', 'shelved']);
  await expectChanges('the inhibit keeps a break from the rules', 'wet', []);
  const listed = await now.alarms('list');
  check(
    'the inhibit is still shown',
    /wet is inhibited/.test(listed),
    listed.match(/wet is .*/)?.[0] ?? listed,
  );
  const known = new Set(before.alarms.map(({ asset, rule }) => `${asset} ${rule}`));
  const repeats = (await read('alarms', 'alarm')).filter(({ asset, rule }) => known.has(`${asset} ${rule}`));
  check(
    'no earlier alarm is written again',
    repeats.length === before.alarms.length,
    `${repeats.length} records of ${before.alarms.length}`,
  );

  await now.alarms('acknowledge', 'standing', 'loud-hit');
  await expectChanges('the standing alarm can be acknowledged', 'standing', [
    'unacknowledged',
    'acknowledged',
  ]);
  await now.alarms('reset', 'standing', 'loud-hit');
  await expectChanges('and cleared', 'standing', ['unacknowledged', 'acknowledged', 'normal']);
  await now.alarms('unshelve', 'shelved', 'loud-hit');
  await expectChanges('the shelf can be ended', 'shelved', ['unacknowledged', 'shelved', 'unacknowledged']);
  await now.alarms('release', 'wet');
  await publishHits(now, 'wet', BREAK);
  await expectChanges('once the inhibit is released, a break is announced', 'wet', ['unacknowledged']);

  section("The release's files open");
  const { events: scored } = JSON.parse(
    await now.run('evaluate', path('run'), '--model', path('model'), '--json'),
  );
  const recorded = readJsonLines(join(path('run'), 'events.jsonl')).length;
  check('its model scores the events of its run folder', scored === recorded, `${scored} of ${recorded}`);
  await now.run('report', path('run'), '--out', path('report.html'));
  const ofRun = await now.run('alarms', 'list', '--run', path('run'));
  check(
    'the run folder gives a report and its alarms',
    /bench +loud-hit/.test(ofRun),
    ofRun.match(/bench +loud-hit/)?.[0] ?? ofRun,
  );
  await saveCoupon(path('wet.npz'), BREAK);
  await now.run(
    'run',
    '--input',
    path('site.baselines.json'),
    path('wet.npz'),
    '--out',
    path('from-baselines'),
  );
  const raised = readJsonLines(join(path('from-baselines'), 'alarms.jsonl')).map(({ rule }) => rule);
  check('its baselines arm a rule from the first hit', raised.includes('loud-hit'), raised.join(', '));
  await now.alarms('load', path('site.baselines.json'));
  await quiet();
  const letters = await read('dead-letters', 'dead_letter');
  check(
    'they load on Kafka, and nothing is a dead letter',
    letters.length === 0,
    letters[0]?.message ?? 'none',
  );
  const codes = await Promise.all([worker.stop(), watcher.stop()]);
  check('the worker and the publisher ran to the end', String(codes) === '0,0', `exit codes ${codes}`);
}

const broker = options.brokers ? undefined : await startBroker();
try {
  await withCluster(
    { brokers: options.brokers ?? broker?.address ?? '', namespace: `upgrade-${Date.now()}` },
    upgrade,
  );
} catch (error) {
  console.error(error);
  process.exitCode = 1;
}
await broker?.stop('SIGKILL');
// This also ends the programs that a failure left running.
process.exit();

/**
 * kill -9 of the gateway at seeded moments while data flows. Its history must end up with the topics' records, and
 * give the report of an embedded run.
 * Usage: node checks/chaos/gateway.ts [--kills 50] [--seed 1]
 */
import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { type Feed, openFeeds } from '../../src/feeds/feeds.ts';
import { publish } from '../../src/jobs/publish.ts';
import { silent } from '../../src/reporter.ts';
import { Random } from '../../src/signal/random.ts';
import { Database } from '../../src/views/history/database.ts';
import { DATABASE_FILE } from '../../src/views/history/history.ts';
import { startCrackle } from '../../test/support/background.ts';
import { crackle, readJsonLines, scratchFolder } from '../../test/support/command-line.ts';
import { trainModels } from '../../test/support/scenario.ts';
import { ASSETS } from '../lib/channels.ts';
import { check, figure, section } from '../lib/checks.ts';
import { kafkaFlags, startBroker } from '../lib/kafka.ts';
import { until } from '../lib/time.ts';
import {
  get,
  isOfHealth,
  RESULT_TOPICS,
  recordFaults,
  reportFaults,
  reportIn,
  summaryFaults,
} from './lib/history-audit.ts';
import { readTopics } from './lib/topic-reader.ts';

const PATIENCE_MS = 180_000;
/** How long the gateway may take to show what the topics have. */
const CATCH_UP_MS = 15_000;
/** Several of the history's commits. */
const LONGEST_SERVICE_MS = 3000;
const COUPONS = ASSETS.slice(0, 2);
const NEVER_EMPTY = ['events', 'states', 'diagnoses', 'locations', 'activity', 'alarms'];

const { values } = parseArgs({
  options: { kills: { type: 'string', default: '50' }, seed: { type: 'string', default: '1' } },
});
const kills = Number(values.kills);
const random = new Random(Number(values.seed));
const durationS = Math.min(60, 4 + kills);
const folder = scratchFolder();
const path = (name: string): string => join(folder, name);
const recordings = COUPONS.map((asset) => path(`${asset}.wav`));
const topology = ['--topology', path('located.json')];

/** Coupons that break, each with three sensors in a line, and the embedded run of them. */
async function prepare(): Promise<string[]> {
  const locate = { waveSpeedMps: 5000, positionsMetres: { 1: 0, 2: 0.1, 3: 0.2 } };
  writeFileSync(topology[1], JSON.stringify({ extends: 'composite', operators: { locate } }));
  for (const [i, out] of recordings.entries())
    await crackle('simulate', '--out', out, '--duration', durationS, '--sensors', 3, '--seed', 10 + i);
  const dataflow = [...topology, '--model', ...(await trainModels(folder))];
  await crackle('run', ...dataflow, '--input', ...recordings, '--out', path('run'));
  return dataflow;
}

/** Spreads what is left of a recording over the time that the kills will still take. */
function paced(feed: Feed, remainingMs: () => number): Feed {
  async function* records() {
    let sentS = 0;
    for await (const record of feed.records()) {
      const stepS = record.timeUs / 1e6 - sentS;
      if (stepS > 0) {
        await sleep(remainingMs() * Math.min(1, stepS / (durationS - sentS)));
        sentS += stepS;
      }
      yield record;
    }
  }
  return { ...feed, records };
}

function startGateway(data: string) {
  const listen = ['--dashboard', 0, '--metrics', 0];
  return startCrackle('gateway', '--data', data, ...topology, ...listen, ...flags);
}

/** Every third kill is aimed at the start. Halfway, the history's folder is taken away. */
async function inflict(onKill: (done: number) => void): Promise<void> {
  let quickestStartMs = Infinity;
  let underLoad = 0;
  const faults: string[] = [];
  for (let kill = 1; kill <= kills; kill++) {
    const [startMs, eventsBefore] = [Date.now(), reader.records('events').length];
    const gateway = startGateway(path('history'));
    if (kill % 3 === 2) await sleep(random.uniform(0.5, 1) * quickestStartMs);
    else {
      await gateway.says(/serves the namespace/);
      quickestStartMs = Math.min(quickestStartMs, Date.now() - startMs);
      await sleep(random.uniform(0, LONGEST_SERVICE_MS));
    }
    const end = await gateway.stop('SIGKILL');
    const said = gateway.output();
    if (end !== 'SIGKILL' || /history (was damaged|in .* is not being written)/.test(said)) faults.push(said);
    if (reader.records('events').length > eventsBefore) underLoad++;
    const when = /serves the namespace/.test(said) ? 'as it served' : 'as it started';
    const isLost = kill === Math.ceil(kills / 2);
    if (isLost) renameSync(path('history'), path('taken'));
    const age = `${((Date.now() - startMs) / 1000).toFixed(1)} s`;
    console.log(
      `  ${String(kill).padStart(4)}  ${when}, after ${age}${isLost ? ', and its folder is gone' : ''}`,
    );
    onKill(kill);
  }
  check('most kills strike while events are coming', underLoad > kills / 2, `${underLoad} of ${kills}`);
  // A history that is built anew would hide what a kill had done to it.
  checkNone('no gateway ends by itself, or finds its history damaged', faults, 'none');
}

/** Starts a gateway on a history, and compares until it agrees with the topics or the time is up. */
async function audit(data: string, limitMs: number) {
  const gateway = startGateway(data);
  // On another folder than the last one's it first stands by, and opens the API anew as it takes over.
  const [, url] = await gateway.says(/.*Dashboard: (\S+).*serves the namespace/s);
  const isWhole = () => get(url, 'summary').then(Boolean, () => false);
  if (!(await until(isWhole, PATIENCE_MS))) throw new Error(`No answer from:\n${gateway.output()}`);
  const records: string[] = [];
  await until(async () => {
    records.length = 0;
    for (const topic of RESULT_TOPICS) records.push(...(await recordFaults(url, topic, reader)));
    return records.length === 0;
  }, limitMs);
  const summary = await summaryFaults(url, reader);
  const report = reportFaults(reportIn(await (await get(url, 'report')).text()), embeddedReport, reader);
  await gateway.stop('SIGKILL');
  return { records, summary, report };
}

async function reportOf(...source: string[]) {
  await crackle('report', ...source, '--out', path('report.html'), '--force');
  return reportIn(readFileSync(path('report.html'), 'utf8'));
}

function checkNone(claim: string, faults: readonly string[], otherwise: string): void {
  check(claim, faults.length === 0, faults.slice(0, 5).join('; ') || otherwise);
}

const [broker, dataflow] = await Promise.all([startBroker(), prepare()]);
await using _ = broker;
const embeddedReport = await reportOf(path('run'));
const connection = { brokers: broker.address, namespace: 'chaos' };
const flags = kafkaFlags(connection);
const worker = startCrackle('run', ...dataflow, '--metrics', 0, ...flags);
await worker.says(/(is running.*){3}/s);
await using reader = await readTopics(connection, RESULT_TOPICS);

section(`${kills} kills of the gateway, seed ${values.seed}, ${3 * COUPONS.length} simulated sensors`);
let remainingMs = kills * LONGEST_SERVICE_MS;
const startMs = Date.now();
const feeds = await openFeeds(recordings, {}, silent);
await Promise.all([
  ...feeds.map((feed) => publish({ ...connection, feeds: [paced(feed, () => remainingMs)] })),
  inflict((done) => {
    remainingMs = ((kills - done) * (Date.now() - startMs)) / done;
  }),
]);

const embedded = RESULT_TOPICS.map((topic) => readJsonLines(path(`run/${topic}.jsonl`)).length);
const written = (): number[] =>
  RESULT_TOPICS.map((topic) => reader.records(topic).filter((one) => !isOfHealth(one)).length);
const counts = (): string => RESULT_TOPICS.map((topic, i) => `${written()[i]} ${topic}`).join(', ');
const isThrough = await until(() => String(written()) === String(embedded), PATIENCE_MS, 500);
check('the topics have as many records as the embedded run', isThrough, counts());
checkNone(
  'each kind of result is among them',
  NEVER_EMPTY.filter((topic) => reader.records(topic).length === 0),
  NEVER_EMPTY.join(', '),
);
for (const { rule, change, reason } of reader.records('alarms').filter(isOfHealth))
  figure(`${rule} ${change}`, reason.message);
checkNone(
  '`report --brokers` equals the embedded run',
  reportFaults(await reportOf(...topology, ...flags), embeddedReport, reader),
  'equal',
);

for (const [data, title] of [
  ['history', 'The history that was built anew'],
  ['taken', 'The history that was taken away, put back'],
]) {
  section(title);
  const { records, summary, report } = await audit(path(data), CATCH_UP_MS);
  checkNone('it has each record of the topics once', records, 'none lost or doubled');
  checkNone("each sensor's summary counts them", summary, 'equal');
  checkNone('its report equals the embedded run', report, 'equal');
}

section('The control: a history with one event doubled and one state lost');
const database = await Database.open(join(path('history'), DATABASE_FILE));
await database.transaction((run) =>
  run('INSERT INTO events FROM events WHERE seq = 1; DELETE FROM states WHERE seq = 1'),
);
await database.close();
const { records, summary, report } = await audit(path('history'), 1);
check(
  'both records are found',
  /^doubled in events.*lost in states/.test(String(records)),
  records.join('; '),
);
check('the summary differs', summary.length > 0, summary[0] ?? 'it does not');
check('the report differs', report.length > 0, report[0] ?? 'it does not');
await worker.stop('SIGKILL');

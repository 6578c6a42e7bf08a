/**
 * A site under seeded troubles, each with a break. Every break must be announced once and soon, and nothing else.
 * Usage: node checks/chaos/plant.ts [--draws 200] [--seed 1]
 */

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import type { Alarm } from '../../src/records/generated.ts';
import { Random } from '../../src/signal/random.ts';
import { isHealthRule } from '../../src/views/current/health-rules.ts';
import { crackle, readJsonLines, scratchFolder } from '../../test/support/command-line.ts';
import { check, figure, section } from '../lib/checks.ts';
import { startBroker } from '../lib/kafka.ts';
import { spread, until } from '../lib/time.ts';
import { type Asset, Site } from './lib/site.ts';
import { ADDED_RULE, LOCAL_TROUBLES, SITE_TROUBLES } from './lib/troubles.ts';

const LIMIT_S = 10;
const PATIENCE_MS = 40_000;
/** So many quiet files span more than the off-delay, even from a clock that was set back before the first. */
const QUIET_FILES = 4;
const TROUBLES = { ...LOCAL_TROUBLES, ...SITE_TROUBLES };

interface Draw {
  readonly trouble: string;
  readonly asset: string;
  /** When its file was ready. Until the asset's next, all damage alarms are put down to it. */
  readonly readyMs: number;
  readonly timeS: number | null;
}

const { values } = parseArgs({
  options: { draws: { type: 'string', default: '200' }, seed: { type: 'string', default: '1' } },
});
const random = new Random(Number(values.seed));

/** Rounds with a trouble for each asset. Every kind comes once before any comes again, and the worker restarts once a round at most. */
function drawRounds(count: number, assets: number): string[][] {
  const drawn: string[] = [];
  while (drawn.length < count) drawn.push(...random.shuffled(Object.keys(TROUBLES)));
  const rounds: string[][] = [[]];
  for (const trouble of drawn.slice(0, count)) {
    const round = rounds[rounds.length - 1];
    const restartsTwice = trouble in SITE_TROUBLES && round.some((other) => other in SITE_TROUBLES);
    if (round.length === assets || restartsTwice) rounds.push([trouble]);
    else round.push(trouble);
  }
  return rounds;
}

/** Quiet files, until the asset's last alarm has cleared and they have all been sent. */
async function calm(site: Site, { name, triggered, continuous }: Asset): Promise<void> {
  for (const daq of [triggered, continuous]) {
    for (let file = 0; file < QUIET_FILES; file++) daq.deliver(await daq.record());
  }
  const isClear = (): boolean =>
    !site.alarms.findLast(({ alarm }) => alarm.asset === name && alarm.rule === 'loud-hit')?.alarm.active;
  const [hasCleared] = await Promise.all([until(isClear, PATIENCE_MS), sleep(4000)]);
  if (!hasCleared) throw new Error(`The alarm of ${name} did not clear.`);
}

async function inflict(site: Site, asset: Asset, trouble: string, own: Random): Promise<Draw> {
  const [daq, other] = own.shuffled([asset.triggered, asset.continuous]);
  const { timeS, afterwards } = await TROUBLES[trouble]({ site, asset, daq, other, random: own });
  const draw = { trouble, asset: asset.name, readyMs: Date.now(), timeS };
  await until(() => raisedFor(site, draw, []).some(({ alarm }) => alarm.rule === 'loud-hit'), PATIENCE_MS);
  await afterwards?.();
  return draw;
}

function damageAlarms({ alarms }: Site): Site['alarms'] {
  return alarms.filter(({ alarm }) => alarm.change === 'raised' && !isHealthRule(alarm.rule));
}

function raisedFor(site: Site, { asset, readyMs }: Draw, draws: readonly Draw[]): Site['alarms'] {
  const nextMs = draws.find((next) => next.asset === asset && next.readyMs > readyMs)?.readyMs ?? Infinity;
  return damageAlarms(site).filter(
    ({ alarm, atMs }) => alarm.asset === asset && atMs >= readyMs && atMs < nextMs,
  );
}

function judge(site: Site, draws: readonly Draw[]): void {
  const outcomes = draws.map((draw) => {
    const isOfBreak = ({ timeUs }: Alarm): boolean =>
      Math.abs(timeUs / 1e6 - (draw.timeS ?? timeUs / 1e6)) < 0.1;
    const [heard, added] = ['loud-hit', ADDED_RULE].map((rule) =>
      raisedFor(site, draw, draws).filter(({ alarm }) => alarm.rule === rule && isOfBreak(alarm)),
    );
    return { ...draw, heard, added, seconds: ((heard[0]?.atMs ?? Infinity) - draw.readyMs) / 1000 };
  });
  for (const trouble of Object.keys(TROUBLES)) {
    const own = outcomes.filter((outcome) => outcome.trouble === trouble);
    if (own.length > 0) figure(trouble, spread(own.map(({ seconds }) => seconds)));
  }
  const faulty = outcomes.filter(({ heard }) => heard.length !== 1);
  const faults = faulty.map(
    ({ trouble, asset, heard }) => `${heard.length} times on ${asset} when ${trouble}`,
  );
  check(
    'every break is announced once, with its own time',
    faulty.length === 0,
    faults.join('; ') || `${draws.length} breaks`,
  );
  const seconds = outcomes.map((outcome) => outcome.seconds);
  check(`each within ${LIMIT_S} s of its file being ready`, Math.max(...seconds) <= LIMIT_S, spread(seconds));
  const expected = new Set(outcomes.flatMap(({ heard, added }) => [heard[0], added[0]]));
  const others = damageAlarms(site).filter((one) => !expected.has(one));
  const told = others.map(({ alarm }) => `${alarm.rule} on ${alarm.asset}: ${alarm.reason.message}`);
  check('nothing else raises a damage alarm', others.length === 0, told.join('; ') || 'none');
  figure(
    'breaks that an added rule announced too',
    String(outcomes.filter(({ added }) => added.length > 0).length),
  );
  check('no program ends by itself', site.deaths.length === 0, site.deaths[0] ?? 'none');
}

async function judgeEvents(site: Site, folder: string): Promise<void> {
  const out = join(folder, 'events.jsonl');
  await crackle('export', 'events', '--out', out, ...site.flags);
  const inOrder = (timesS: number[]): number[] => timesS.sort((a, b) => a - b);
  const events = readJsonLines(out).filter(({ sensor }) => sensor === 'root');
  const wrong = site.assets.filter(({ name, triggered }) => {
    const found = inOrder(events.filter(({ asset }) => asset === name).map(({ timeUs }) => timeUs / 1e6));
    const written = inOrder([...triggered.hitsS]);
    return found.length !== written.length || found.some((timeS, i) => Math.abs(timeS - written[i]) > 0.001);
  });
  const hits = site.assets.flatMap(({ triggered }) => triggered.hitsS).length;
  check(
    'every triggered hit is one event, with its own time',
    wrong.length === 0,
    `${events.length} of ${hits}`,
  );
}

const folder = scratchFolder();
await using broker = await startBroker();
const site = new Site(folder, broker.address, random);
section(`${values.draws} troubles of a simulated plant, seed ${values.seed}`);
try {
  await site.start();
  const draws: Draw[] = [];
  const calmAll = (): Promise<unknown> => Promise.all(site.assets.map((asset) => calm(site, asset)));
  for (const round of drawRounds(Number(values.draws), site.assets.length)) {
    await calmAll();
    const assets = random.shuffled(site.assets);
    const struck = round.map((trouble, i) =>
      inflict(site, assets[i], trouble, new Random(random.below(2 ** 31))),
    );
    draws.push(...(await Promise.all(struck)));
    console.log(
      `  ${String(draws.length).padStart(4)}  ${round.map((trouble, i) => `${assets[i].name}: ${trouble}`).join(', ')}`,
    );
  }
  await calmAll();
  await sleep(LIMIT_S * 1000);
  judge(site, draws);
  await judgeEvents(site, folder);
} catch (error) {
  process.exitCode = 1;
  throw error;
} finally {
  await site.close();
  if (process.exitCode) console.error(readFileSync(site.log, 'utf8'));
}

/** The default rules on real coupons that broke, on rising emission, and on a healthy site. */
import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { table } from '../../src/cli/table.ts';
import { withSqlite } from '../../src/daq/formats/sqlite.ts';
import { readPrimary } from '../../src/daq/formats/vallen-primary.ts';
import { openInputs } from '../../src/daq/inputs.ts';
import { readEvents } from '../../src/feeds/read-events.ts';
import { StatesModel } from '../../src/models/states/model.ts';
import { isCounted, isSevere } from '../../src/models/states/ranks.ts';
import { trainStatesModel } from '../../src/models/states/train.ts';
import type { Alarm, DamageState } from '../../src/records/generated.ts';
import { packSamples, samplesOf } from '../../src/records/samples.ts';
import type { StreamRecord } from '../../src/records/stream.ts';
import { silent } from '../../src/reporter.ts';
import { loadTopology } from '../../src/runtime/topology-file.ts';
import { chunksOf, noise, quantised, runEnd } from '../../test/support/continuous-signals.ts';
import { collect } from '../../test/support/drive.ts';
import { lifeEvents, statesModel } from '../../test/support/states.ts';
import { check, dataFiles, dataPath, figure, section } from '../lib/checks.ts';
import { cfrpCoupons } from './lib/cfrp.ts';
import { follow, heard } from './lib/follow.ts';
import { healthyDay } from './lib/healthy-site.ts';

/** The PLA coupons whose hits quicken for seconds before the break. */
const WITH_PRECURSORS = ['P0_A1', 'P0_A2', 'P45_3'];

const topology = await loadTopology();

const breaks = new Map(
  readFileSync(dataPath('pla', 'breaks.csv'), 'utf8')
    .split('\n')
    .map((line) => line.split(','))
    .map(([specimen, , seconds]) => [specimen, Number(seconds)]),
);
const files = dataFiles('pla', '.tradb');
const hits = [];
for (const file of files) hits.push(await collect(readEvents([file])));
for (const { title, scaled, trained } of [
  { title: 'with no model' },
  { title: 'with the samples scaled by −20 dB', scaled: true },
  { title: 'each with a model that was trained on the others', trained: true },
]) {
  section(`PLA coupons, ${title}`);
  const coupons = [];
  const ruptures: DamageState[] = [];
  for (const [i, file] of files.entries()) {
    const models = trained
      ? [await StatesModel.open(await trainStatesModel(hits.toSpliced(i, 1).flat()))]
      : [];
    const name = basename(file, '.tradb');
    const { startUs } = withSqlite(file.replace(/tradb$/, 'pridb'), readPrimary);
    const [source] = await openInputs([file], {}, silent);
    const records: StreamRecord[] = await collect(source.records());
    const { raised, states } = await follow('waveforms', scaled ? records.map(weaker) : records, models);
    ruptures.push(...states.filter(({ amplitudeDb }) => amplitudeDb > 90));
    const breakS = breaks.get(name) ?? Number.NaN;
    const leadOf = (alarm?: Alarm): number =>
      breakS - ((alarm?.timeUs ?? Number.POSITIVE_INFINITY) - startUs) / 1e6;
    const highLeadS = leadOf(raised.find(({ priority }) => priority === 'high'));
    const lengthS = (records[records.length - 1].timeUs - startUs) / 1e6;
    const leadS = leadOf(raised.find(({ priority }) => priority !== 'low'));
    const leadsS = raised.map(leadOf);
    coupons.push({ name, raised, leadS, leadsS, breakS, isEarly: breakS - highLeadS < lengthS / 2 });
  }
  const rows = coupons.map(({ name, raised, leadsS }) => [
    name,
    raised.map(({ rule }, i) => `${rule} ${leadsS[i].toFixed(3)}`).join(', '),
  ]);
  console.log(table(['coupon', 'alarms, and their lead on the first hit over 90 dB, s'], rows));
  const latestS = Math.min(...coupons.map(({ leadS }) => leadS));
  const most = Math.max(...coupons.map(({ raised }) => raised.length));
  const calm = coupons.filter(({ isEarly }) => !isEarly).length;
  check(
    'each alarms no later than 1 s after that hit',
    latestS >= -1,
    `the least lead is ${latestS.toFixed(3)} s`,
  );
  check('at most ten annunciations each', most <= 10, `at most ${most}`);
  check(
    'no high-priority alarm in the first half on eight of ten',
    calm >= 0.8 * coupons.length,
    `${calm} of ${coupons.length}`,
  );
  const warned = coupons.filter(({ leadS }) => leadS >= 5).map(({ name }) => name);
  check(
    `${WITH_PRECURSORS.join(', ')} get an alarm of medium priority or higher 5 s or more ahead`,
    WITH_PRECURSORS.every((name) => warned.includes(name)),
    warned.join(', '),
  );
  const early = coupons.filter(({ leadS, breakS }) => leadS > breakS / 4).length;
  check('at most two get one in the first three quarters of the time to the break', early <= 2, `${early}`);
  if (!trained) continue;
  const severe = ruptures.filter((hit) => isCounted(hit) && isSevere(hit.state, hit.severeFrom)).length;
  check(
    '95% of the hits over 90 dB are in a severe state',
    severe > 0 && severe >= 0.95 * ruptures.length,
    `${severe} of ${ruptures.length}`,
  );
}

section('CFRP coupons, with no model');
const cfrpRows = [];
for (const { name, file, peakMpa, events, stressMpa } of await cfrpCoupons()) {
  const alarms = (await heard(file)).raised.map(({ rule, timeUs }) => {
    const hit = events.findLast((event) => event.timeUs <= timeUs);
    return `${rule} at ${stressMpa(hit.load).toFixed(0)} MPa${hit.saturated ? ' (saturated)' : ''}`;
  });
  cfrpRows.push([name, `${peakMpa}`, alarms.join(', ') || 'none']);
}
console.log(table(['coupon', 'peak, MPa', 'alarms'], cfrpRows));

section('Simulated continuous emission that rises 1 dB a second after a quiet minute');
function* rising(): Generator<StreamRecord> {
  for (let second = 0; second < 75; second++) {
    const gained = noise(1e6, 10, second).map((x, i) => x * 10 ** (Math.max(0, second - 60 + i / 1e6) / 20));
    yield* chunksOf(quantised(gained), { index: second * 1e6 });
  }
  yield runEnd(75e6);
}
const [first] = (await follow('waveforms', rising())).raised;
const risenDb = first?.timeUs / 1e6 - 60;
check('an alarm before it has risen 10 dB', risenDb > 0 && risenDb < 10, `${first?.rule} at ${risenDb} dB`);

section('A simulated healthy day of 480 sensors with bursty events, on a budget of 30 false alarms a month');
const budget = { falseAlarmsPerMonth: 30, sensors: 480 };
const model = await statesModel(lifeEvents([[600], [600, { gainDb: 10 }]]), { material: undefined });
const { raised, events, armed } = await healthyDay(topology, budget, model);
check(
  'within the budget of one a day',
  raised.length <= 1,
  `${raised.length} in ${events} events ${raised.join(', ')}`,
);
figure('sensors on which each rule was armed', armed);

function weaker(record: StreamRecord): StreamRecord {
  if (record.kind !== 'waveform') return record;
  const { signal, trigger } = record;
  const samples = packSamples(samplesOf(signal).map((count) => Math.round(count / 10)));
  const thresholdDb = trigger?.thresholdDb == null ? null : trigger.thresholdDb - 20;
  return { ...record, signal: { ...signal, ...samples }, trigger: trigger && { ...trigger, thresholdDb } };
}

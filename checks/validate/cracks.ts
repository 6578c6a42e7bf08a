/** The main job on real CFRP coupons: trained on the others with the defaults, does `drift` sound as one cracks? */
import { table } from '../../src/cli/table.ts';
import { StatesModel } from '../../src/models/states/model.ts';
import { trainStatesModel } from '../../src/models/states/train.ts';
import type { AeEvent, Alarm } from '../../src/records/generated.ts';
import { Random } from '../../src/signal/random.ts';
import { check, figure, section } from '../lib/checks.ts';
import { type Coupon, cfrpCoupons } from './lib/cfrp.ts';
import { follow, heard } from './lib/follow.ts';

const STATE_RULES = ['drift', 'chain-change', 'severe-share', 'novel-share'];
const NUISANCE_HITS = 500;

const coupons = await cfrpCoupons();

interface Result {
  readonly coupon: Coupon;
  readonly model: StatesModel;
  readonly index: number;
  /** The stress at the first drift alarm, by both readings of the load. */
  readonly driftMpa: number[];
  readonly early: string[];
}

section('CFRP coupons, each left out of training in turn');
const results = await leftOutInTurn(0);
console.log(
  table(
    ['coupon', 'peak MPa', 'cracks', 'drift at MPa', 'nominal', 'index', 'hits', 'energy, eu'],
    results.map(({ coupon: { name, peakMpa, cracks, events }, driftMpa, index }) => [
      name,
      peakMpa,
      cracks ?? '-',
      driftMpa[0]?.toFixed(0) ?? 'none',
      driftMpa[1]?.toFixed(0) ?? '',
      index.toFixed(1),
      events.length,
      events.reduce((sum, { energyEu }) => sum + energyEu, 0).toExponential(1),
    ]),
  ),
);
check(
  'drift is raised from 190 to 330 MPa on each that reaches 300',
  missed(results).length === 0,
  `missed: ${missed(results).join(', ') || 'none'}`,
);
check(
  'no state alarm on an uncracked coupon, or under 190 MPa',
  early(results).length === 0,
  early(results).join(', ') || 'none',
);

const indexOf = (name: string): number => results.find(({ coupon }) => coupon.name === name).index;
const counted = (least: number, most: number): number[] =>
  results.filter(({ coupon }) => coupon.cracks >= least && coupon.cracks <= most).map(({ index }) => index);
const [many, few, none] = [counted(44, 999), counted(5, 6), counted(0, 0)];
const listed = (indices: number[]): string => indices.map((index) => index.toFixed(1)).join(', ');
check(
  'the index puts 44 cracks or more over 5 or 6',
  Math.min(...many) > Math.max(...few),
  `${listed(many)} against ${listed(few)}`,
);
check(
  'and EXP3001 over those with none',
  indexOf('EXP3001') > Math.max(...none),
  `${listed([indexOf('EXP3001')])} against ${listed(none)}`,
);
const nuisance = [await withNuisance(-1, 0), await withNuisance(0, 1), await withNuisance(1, 2)];
check(
  `also with ${NUISANCE_HITS} quiet hits before, among or after those of EXP2008`,
  indexOf('EXP3001') > Math.max(...nuisance),
  listed(nuisance),
);

for (const gainDb of [20, -20]) {
  section(`All signals scaled by ${gainDb} dB`);
  const scaled = await leftOutInTurn(gainDb);
  const outcomeOf = ({ driftMpa, early, index }: Result): string =>
    `${driftMpa} ${early} ${index.toFixed(1)}`;
  const changed = scaled.filter((result, i) => outcomeOf(result) !== outcomeOf(results[i]));
  check('the alarms and indices are the same', changed.length === 0, `${changed.length} coupons differ`);
}

for (const gainDb of [6, -6]) {
  section(`Only the coupon that was left out scaled by ${gainDb} dB`);
  const scaled: Result[] = [];
  for (const { coupon, model } of results)
    scaled.push(await resultOf(coupon, model, (await heard(coupon.file, gainDb)).stream));
  figure(
    'drift at MPa',
    scaled.map(({ coupon, driftMpa }) => `${coupon.name} ${driftMpa[0]?.toFixed(0) ?? 'none'}`).join(', '),
  );
  figure('outside 190 to 330 MPa', missed(scaled).join(', ') || 'none');
  figure('state alarms on sound material', early(scaled).join(', ') || 'none');
}

async function leftOutInTurn(gainDb: number): Promise<Result[]> {
  const recordings = [];
  for (const { file } of coupons) recordings.push(await heard(file, gainDb));
  const results: Result[] = [];
  for (const [i, coupon] of coupons.entries()) {
    const folder = await trainStatesModel(recordings.toSpliced(i, 1).flatMap(({ events }) => events));
    results.push(await resultOf(coupon, await StatesModel.open(folder), recordings[i].stream));
  }
  return results;
}

async function resultOf(coupon: Coupon, model: StatesModel, stream): Promise<Result> {
  const { raised, index } = await follow('events', stream, [model]);
  const stressesAt = ({ timeUs }: Alarm): number[] => {
    const { load } = coupon.events.findLast((event) => event.timeUs <= timeUs);
    return [coupon.stressMpa(load), coupon.nominalMpa(load)];
  };
  const drift = raised.find(({ rule }) => rule === 'drift');
  const early = raised.filter(
    (alarm) =>
      STATE_RULES.includes(alarm.rule) && (coupon.cracks === 0 || Math.min(...stressesAt(alarm)) < 190),
  );
  return {
    coupon,
    model,
    index,
    driftMpa: drift ? stressesAt(drift) : [],
    early: early.map(({ rule }) => rule),
  };
}

function missed(results: readonly Result[]): string[] {
  const isInTime = ({ driftMpa }: Result): boolean =>
    driftMpa.length > 0 && driftMpa.every((mpa) => mpa >= 190 && mpa <= 330);
  return results
    .filter((result) => result.coupon.peakMpa >= 300 && !isInTime(result))
    .map(({ coupon }) => coupon.name);
}

function early(results: readonly Result[]): string[] {
  return results.flatMap(({ coupon, early }) => early.map((rule) => `${rule} on ${coupon.name}`));
}

/** The index of EXP2008 with copies of its quietest fifth, at random times. The span is in lengths of the test. */
async function withNuisance(from: number, to: number): Promise<number> {
  const { coupon, model } = results.find(({ coupon }) => coupon.name === 'EXP2008');
  const { events } = coupon;
  const quiet = events.toSorted((a, b) => a.amplitudeDb - b.amplitudeDb).slice(0, events.length / 5);
  const random = new Random(1);
  const [startUs, lengthUs] = [events[0].timeUs, events.at(-1).timeUs - events[0].timeUs];
  const copies = Array.from(
    { length: NUISANCE_HITS },
    (_, i): AeEvent => ({
      ...quiet[i % quiet.length],
      timeUs: Math.round(startUs + lengthUs * random.uniform(from, to)),
    }),
  );
  const all = [...events, ...copies].sort((a, b) => a.timeUs - b.timeUs);
  const { asset, sensor, runId, timeUs } = all.at(-1);
  return (await follow('events', [...all, { kind: 'end', asset, sensor, runId, timeUs }], [model])).index;
}

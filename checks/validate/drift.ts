/** The drift rule on simulated chains, beside a plain threshold on the share of severe events in a window. */
import { table } from '../../src/cli/table.ts';
import { fixedCatalog } from '../../src/models/catalog.ts';
import { CFRP } from '../../src/models/states/material.ts';
import { drift } from '../../src/operators/rules/drift.ts';
import { Random } from '../../src/signal/random.ts';
import { DRIFTED_CHAIN, PAPER_CHAIN, step, transitionRecord } from '../../test/support/rule-inputs.ts';
import { lifeEvents, statesModel } from '../../test/support/states.ts';
import { check, section } from '../lib/checks.ts';
import { follow } from './lib/follow.ts';

const BASELINES = 200;
const HEALTHY_EVENTS = 100_000;
const CHANGES = 10;
/** Healthy events before each change, so that it meets the test in a typical state. */
const SETTLING_EVENTS = 500;
const LONGEST_DELAY = 5000;
const WANDER_PERIOD = 20_000;

/** Takes a transition, and says whether the alarm is on. */
type Test = (from: number, to: number) => boolean;
/** Makes a test that has learned from these states. */
type Learner = (states: readonly number[]) => Test;

const cusum =
  (given: object): Learner =>
  (states) => {
    const settings = drift.settings.parse({ watch: 'drift', learnEvents: states.length - 1, ...given });
    const memory = drift.start();
    const record = transitionRecord(0, 0, 0);
    const moment = { timeUs: 0, active: false, models: fixedCatalog([]) };
    const test: Test = (from, to) => {
      record.from = from;
      record.to = to;
      record.timeUs += 1e6;
      drift.observe(memory, record, settings, moment);
      moment.active = drift.judge(memory, settings, moment).breached;
      return moment.active;
    };
    for (let i = 1; i < states.length; i++) test(states[i - 1], states[i]);
    return test;
  };

const windowThreshold =
  (size: number, rise: number): Learner =>
  (states) => {
    const usual = states.reduce((sum, state) => sum + state) / states.length;
    const window = states.slice(-size);
    let [severe, oldest, active] = [window.reduce((sum, state) => sum + state), 0, false];
    return (_from, to) => {
      severe += to - window[oldest];
      window[oldest] = to;
      oldest = (oldest + 1) % size;
      active = severe / size >= usual + (active ? rise / 2 : rise);
      return active;
    };
  };

/** False alarms per 100,000 events and the mean delay in events. The baseline wanders as a sine of this amplitude. */
function measure(learner: Learner, learnEvents: number, wander = 0): { falseRate: number; delay: number } {
  let [falseAlarms, delays] = [0, 0];
  for (let seed = 0; seed < BASELINES; seed++) {
    const random = new Random(seed);
    const states = [0];
    while (states.length <= learnEvents) states.push(step(random, states[states.length - 1], PAPER_CHAIN));
    let test = learner(states);
    let state = states[learnEvents];
    const next = (chain: typeof PAPER_CHAIN): boolean => {
      const from = state;
      state = step(random, from, chain);
      return test(from, state);
    };
    let [chain, wasActive] = [PAPER_CHAIN, false];
    for (let i = 0; i < HEALTHY_EVENTS; i++) {
      if (i % 100 === 0) chain = shifted(wander * Math.sin((2 * Math.PI * i) / WANDER_PERIOD));
      const active = next(chain);
      if (active && !wasActive) falseAlarms++;
      wasActive = active;
    }
    for (let change = 0; change < CHANGES; change++) {
      [test, state] = [learner(states), states[learnEvents]];
      for (let i = 0; i < SETTLING_EVENTS; i++) next(PAPER_CHAIN);
      let delay = 1;
      while (!next(DRIFTED_CHAIN) && delay < LONGEST_DELAY) delay++;
      delays += delay;
    }
  }
  return {
    falseRate: (falseAlarms / BASELINES) * (1e5 / HEALTHY_EVENTS),
    delay: delays / BASELINES / CHANGES,
  };
}

function shifted(logOdds: number): typeof PAPER_CHAIN {
  const shift = (chance: number, by: number): number => 1 / (1 + (1 / chance - 1) * Math.exp(-by));
  return { up: shift(PAPER_CHAIN.up, logOdds), down: shift(PAPER_CHAIN.down, -logOdds) };
}

section(`Drift from 0.2 up, 0.46 down to 0.4 up, 0.3 down, over ${BASELINES} simulated baselines`);
const stated = cusum({ eventsPerFalseAlarm: 1e5 });
const tests: [string, Learner][] = [
  ['drift, 100,000 events a false alarm', stated],
  ['drift, default budget at 1 event/s', cusum({})],
  ['drift, 100,000 and tolerance 0.2', cusum({ eventsPerFalseAlarm: 1e5, tolerance: 0.2 })],
  ['window of 200, 0.18 over baseline', windowThreshold(200, 0.18)],
];
const cases = [[2000], [1000], [500], [2000, 0.2]];
const results = tests.map(([, learner]) => cases.map(([events, wander]) => measure(learner, events, wander)));
const titles = cases.map(([events, wander]) =>
  wander ? `${events}, wander ±${wander}` : `baseline ${events}`,
);
const rows = results.map((row, i) => [
  tests[i][0],
  ...row.map((one) => `${one.falseRate.toFixed(2)} / ${Math.round(one.delay)}`),
]);
console.log(table(['false alarms per 100,000 / delay', ...titles], rows));
const { falseRate, delay } = results[0][0];
check('at most one false alarm per 100,000 events', falseRate <= 1, falseRate.toFixed(2));
check('the move is seen within 150 events on average', delay <= 150, delay.toFixed(0));

section(
  "The paper's chain from simulated spectra, trained with --material cfrp, through the default topology",
);
const model = await statesModel(lifeEvents([[2000]]), { material: CFRP });
const [up, stay] = model.upperStates(true).prior.sound;
check(
  'the model has two states, and their chain within 0.05',
  model.outputs.states.length === 2 &&
    Math.abs(up - PAPER_CHAIN.up) < 0.05 &&
    Math.abs(1 - stay - PAPER_CHAIN.down) < 0.05,
  `${up.toFixed(3)} up, ${(1 - stay).toFixed(3)} down`,
);
for (const soundEvents of [2000, 0]) {
  const delays: number[] = [];
  for (let seed = 2; seed < 22; seed++) {
    const events = lifeEvents([[soundEvents], [1500, { chain: DRIFTED_CHAIN }]], { seed });
    const { raised } = await follow('events', events, [model]);
    delays.push(raised.find(({ rule }) => rule === 'drift')?.timeUs / 1e6 - soundEvents);
  }
  check(
    `drift follows the move after ${soundEvents} sound events, on 20 seeds`,
    delays.every((events) => events > 0),
    `after ${Math.round(delays.reduce((sum, events) => sum + events) / delays.length)} events on average`,
  );
}

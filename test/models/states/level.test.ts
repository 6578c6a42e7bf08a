import { describe, expect, it } from 'vitest';
import { statesModelText } from '../../../src/cli/states-text.ts';
import { editStates } from '../../../src/models/states/edit.ts';
import { risingLevel } from '../../../src/models/states/level.ts';
import { CFRP } from '../../../src/models/states/material.ts';
import { StatesModel } from '../../../src/models/states/model.ts';
import { Random } from '../../../src/signal/random.ts';
import { drive } from '../../support/drive.ts';
import { DRIFTED_CHAIN, PAPER_CHAIN, step } from '../../support/rule-inputs.ts';
import { lifeEvents, resonantEvents, statesModel } from '../../support/states.ts';

const unknown = { material: undefined };
const louder = lifeEvents([[200], [200, { gainDb: 15 }]]);
const model = await statesModel(louder, unknown);
const statesOf = async (events, model) =>
  (await drive({ encode: {}, assign: {} }, events, { models: [model] })).output;
const hit = (hz, amplitudeDb, fields = {}) => ({ ...resonantEvents(1, [hz])[0], amplitudeDb, ...fields });

describe('severity on evidence', () => {
  it('goes to loud events whose share rises over the recording, and training says so', () => {
    expect(model.outputs).toMatchObject({
      severeFrom: 2,
      states: [{}, {}, { name: 'loud', centroid: null }],
    });
    expect(statesModelText(model.folder)).toMatch(
      /loud .* yes: it rises from \d+% to \d+% over the recordings/,
    );
  });

  it('goes by the load, in tension or compression, whatever the order in time', async () => {
    const loaded = louder.map((event, i) => ({ ...event, load: -i }));
    const { outputs } = await statesModel(new Random(1).shuffled(loaded), unknown);
    expect(outputs.states[2].evidence).toMatchObject({ with: 'load' });
  });

  it('goes to the breaks that end recordings, whatever echoes follow', async () => {
    const broken = (asset, seed) =>
      lifeEvents([[100], [1, { amplitudeDb: 95 }], [60, { timeUs: 100.01e6 }]], { asset, seed });
    const { outputs } = await statesModel(['a', 'b', 'c'].flatMap(broken), unknown);
    expect(outputs.states[outputs.severeFrom]).toMatchObject({ name: 'loud', evidence: { with: 'life' } });
  });

  it('goes to a shape whose share rises, without a material', async () => {
    const events = lifeEvents([
      [400, { chain: { up: 0.1, down: 0.6 } }],
      [400, { chain: DRIFTED_CHAIN }],
    ]);
    const rising = await statesModel(events, unknown);
    expect(rising.outputs.states.map(({ peakHz }) => Math.round(peakHz / 1e4))).toEqual([15, 36]);
    expect(rising.outputs.severeFrom).toBe(1);
    expect(rising.upperStates(true).prior.sound[0]).toBeCloseTo(0.1, 1);
  });

  it('goes to none where emission is steady, or dies down', async () => {
    for (const events of [lifeEvents([[400]]), louder.toReversed()]) {
      const { outputs, folder } = await statesModel(events, unknown);
      expect(outputs.severeFrom).toBeNull();
      expect(statesModelText(folder)).toMatch(/No state is severe on the evidence/);
    }
  });

  it.each([
    ['one by one', { up: 0.5, down: 0.5 }, 0.01],
    ['in long runs', { up: 0.05, down: 0.25 }, 0.03],
  ])('is seldom found in steady emission whose loud events come %s', (_, chain, most) => {
    const random = new Random(1);
    const found = Array.from({ length: 1000 }, () => {
      let state = 0;
      const events = Array.from({ length: 1000 }, (_, i) => {
        state = step(random, state, chain);
        return {
          amplitudeDb: 45 + 15 * state + random.exponential(6),
          calibrated: true,
          load: null,
          life: i / 1000,
        };
      });
      return risingLevel(events);
    });
    expect(found.filter(Boolean).length / found.length).toBeLessThanOrEqual(most);
  });
});

describe('level', () => {
  it('puts a loud event in the severe state, familiar or not', async () => {
    expect(await statesOf([hit(150e3, 48), hit(150e3, 95), hit(260e3, 95)], model)).toMatchObject([
      { state: 0, loud: false, flag: 'ok' },
      { state: 2, loud: true, flag: 'ok', severeFrom: 2 },
      { state: 2, loud: true, flag: 'novel' },
    ]);
  });

  it('gives the same states at any gain', async () => {
    const scaled = louder.map((event) => ({ ...event, amplitudeDb: event.amplitudeDb - 20 }));
    const ranks = async (events, model) => (await statesOf(events, model)).map(({ state }) => state);
    expect(await ranks(scaled, await statesModel(scaled, unknown))).toEqual(await ranks(louder, model));
  });

  it("plays no part in the paper's own way", async () => {
    const paper = await statesModel(louder, { shapeOnly: true });
    expect(await statesOf([hit(150e3, 110)], paper)).toMatchObject([
      { state: 0, loud: false, stateCount: 2 },
    ]);
  });

  it("leaves the paper's chain its two states, and puts a break in the upper one", async () => {
    const paper = await statesModel(lifeEvents([[5000]]));
    expect(paper.outputs).toMatchObject({ severeFrom: 1, states: [{}, { evidence: 'bands' }] });
    const [up, stay] = paper.upperStates(true).prior.sound;
    expect([up, 1 - stay]).toEqual([PAPER_CHAIN.up, PAPER_CHAIN.down].map((p) => expect.closeTo(p, 1)));
    expect(await statesOf([hit(150e3, 110)], paper)).toMatchObject([{ state: 1 }]);
  });

  it('keeps to the number of states that is asked for', async () => {
    const { outputs } = await statesModel(louder, { ...unknown, states: 2 });
    expect(outputs).toMatchObject({ severeFrom: 1, states: [{}, { name: 'loud' }] });
  });

  it('is not heard where only one side has a known gain, and drift says so', async () => {
    const events = [1, 2].map(() => hit(150e3, 120, { calibrated: false }));
    const steps = { encode: {}, assign: {}, markov: {}, rule: { watch: 'drift' } };
    const { topics, notices } = await drive(steps, [...events, { ...events[0], kind: 'end' }], {
      models: [model],
    });
    expect(topics.assign[0]).toMatchObject({ state: 0, severeFrom: null });
    expect([notices, topics.rule[0].status]).toEqual([{ level_not_comparable: 2 }, 'uncalibrated']);
  });

  it('follows its state through an edit, as the sound chain does', async () => {
    const edited = await StatesModel.open(editStates(model.folder, { order: [0, 2, 1], severeFrom: 1 }));
    expect(await statesOf([hit(360e3, 48), hit(150e3, 95)], edited)).toMatchObject([
      { state: 2 },
      { state: 1 },
    ]);
    expect(edited.outputs.sound.transitions[0][1]).toBe(model.outputs.sound.transitions[0][2]);
  });
});

describe('a material', () => {
  const low = [hit(40e3, 46), hit(40e3, 95)];

  it('is not assumed: no mode is named, and no band is noise', async () => {
    const states = await statesOf([...low, hit(360e3, 50)], model);
    expect(states.filter(({ flag, damageMode }) => flag === 'noise' || damageMode)).toEqual([]);
    const told = JSON.stringify(model.folder.manifest) + statesModelText(model.folder);
    for (const { name } of CFRP.modes) expect(told).not.toContain(name);
  });

  it.each([false, true])('never makes noise of a loud hit (shape only: %s)', async (shapeOnly) => {
    const states = await statesOf(low, await statesModel(louder, { shapeOnly }));
    expect(states.map(({ flag }) => flag)).toEqual(['noise', 'novel']);
  });
});

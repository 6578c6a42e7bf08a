import { describe, expect, it } from 'vitest';
import { PAPER_HYPERPARAMETERS } from '../../../src/models/states/autoencoder.ts';
import { evaluateStates } from '../../../src/models/states/evaluate.ts';
import { trainStatesModel } from '../../../src/models/states/train.ts';
import { bytesOf } from '../../../src/records/samples.ts';
import { resonantEvents, statesModel } from '../../support/states.ts';

const namesOf = (model) => model.outputs.states.map(({ name }) => name);

describe('training states', () => {
  it('finds the damage modes, ranks them, and keeps noise out of them', async () => {
    const peaks = [360_000, 40_000, 150_000, 225_000];
    const model = await statesModel(resonantEvents(240, peaks));
    expect(namesOf(model)).toEqual(['matrix cracking', 'delamination', 'fibre breakage']);
    expect(model.outputs.severeFrom).toBe(1);

    const unseen = await evaluateStates(model, resonantEvents(400, peaks, { seed: 2 }));
    expect(unseen.flags.noise).toBe(100);
    for (const { events } of unseen.states) expect(events).toBeGreaterThan(95);
    expect(unseen.r2).toBeGreaterThan(0.99);
    expect(Math.abs(unseen.pcaR2 - unseen.r2)).toBeLessThan(0.005);
    expect(unseen.meanSpectrumR2).toBeLessThan(0.4);
  });

  it.each([
    ['are all mild', [125_000, 160_000]],
    ['are all in the severe bands', [290_000, 440_000]],
    ['are all noise', [30_000, 70_000]],
  ])('names no severe state when the spectra %s', async (_, peaks) => {
    expect((await statesModel(resonantEvents(60, peaks))).outputs.severeFrom).toBeNull();
  });

  it('ranks by the material profile', async () => {
    const material = {
      name: 'concrete',
      floorHz: 0,
      modes: [{ name: 'shear', fromHz: 0, toHz: 80_000, severe: true }],
    };
    const model = await statesModel(resonantEvents(60, [40_000, 250_000]), { material });
    expect(namesOf(model)).toEqual(['near 250 kHz', 'shear']);
    expect(model.outputs.severeFrom).toBe(1);
  });

  it('takes the number of states that it is given', async () => {
    const events = resonantEvents(60, [150_000, 360_000]);
    const { outputs, folder } = await statesModel(events, { states: 6 });
    expect(outputs.states).toHaveLength(6);
    expect(folder.manifest.scores.silhouettes.map(({ k }) => k)).toEqual([2, 3, 4, 5, 6]);
    await expect(trainStatesModel(events, { states: 1 })).rejects.toThrow(/from 2 to 12/);
  });

  it("searches from the paper's hyperparameters, and trains with the best", async () => {
    const events = resonantEvents(40, [110_000, 115_000], { bins: 32 });
    const { scores, training } = (await trainStatesModel(events, { search: 7 })).manifest;
    expect(scores.search).toHaveLength(7);
    expect(scores.search[0]).toMatchObject({ ...PAPER_HYPERPARAMETERS, latents: 32 });
    const { mse, r2, ...best } = scores.search.toSorted((a, b) => a.mse - b.mse)[0];
    expect(training).toMatchObject(best);
  });

  it('masks the quiet bins, in training and when it runs', async () => {
    const events = resonantEvents(40, [150_000, 360_000]);
    const model = await statesModel(events, { maskBelow: 0.1 });
    const [{ spectrum, reconstruction }] = await model.reconstruct(events);
    expect([spectrum[0], spectrum[127], Math.max(...spectrum)]).toEqual([0, 0, 1]);
    expect([...reconstruction]).toEqual([...spectrum].map((value) => expect.closeTo(value, 1)));
    await expect(trainStatesModel(events, { maskBelow: 0.9 })).rejects.toThrow(/leaves 0 bins/);
  });

  it("keeps each state's mean, deviation and accumulated content", async () => {
    const flat = (low, high, peakFrequencyHz) => ({
      ...resonantEvents(1, [0], { binHz: 50_000 })[0],
      peakFrequencyHz,
      spectrum: bytesOf(new Float32Array(10).fill(low).fill(high, 4)),
    });
    const mild = Array.from({ length: 50 }, (_, i) => flat(1, i % 2 ? 0.1 : 0.2, 150_000));
    const [first, second] = (
      await statesModel([...mild, ...Array(50).fill(flat(0, 1, 300_000))], { states: 2 })
    ).outputs.states;
    expect([first.meanSpectrum[0], first.meanSpectrum[9]]).toEqual([1, 0.15]);
    expect([first.deviationSpectrum[0], first.deviationSpectrum[9]]).toEqual([0, 0.05]);
    expect([49, 99].flatMap((step) => [first.accumulated[step], second.accumulated[step]])).toEqual([
      24.5, 0, 24.5, 30,
    ]);
  });

  it('flags a resonance that it has never heard', async () => {
    const { flags } = await evaluateStates(await statesModel(), resonantEvents(50, [260_000]));
    expect(flags).toEqual({ ok: 0, noise: 0, novel: 50 });
  });

  it('gives the same model for the same seed', async () => {
    const events = resonantEvents(40, [150_000, 360_000]);
    const [a, b, c] = await Promise.all([7, 7, 8].map((seed) => trainStatesModel(events, { seed })));
    expect(b.id).toBe(a.id);
    expect(c.id).not.toBe(a.id);
  });

  it('takes the band that every input covers', async () => {
    const events = [...resonantEvents(30, [150_000]), ...resonantEvents(30, [220_000], { bins: 64 })];
    const model = await statesModel(events);
    expect(model.band.bins).toBe(64);
    expect(model.latents).toBe(64);
  });

  it('works from 20 events, and refuses fewer', async () => {
    const events = resonantEvents(20, [150_000, 360_000]);
    expect(namesOf(await statesModel(events))).toEqual(['matrix cracking', 'fibre breakage']);
    await expect(trainStatesModel(events.slice(1))).rejects.toThrow(/at least 20 events.* has 19/);
  });

  it('works from two spectra repeated, and refuses one', async () => {
    const pair = resonantEvents(2, [150_000, 360_000]);
    expect(namesOf(await statesModel(Array(20).fill(pair).flat()))).toHaveLength(2);
    await expect(trainStatesModel(Array(40).fill(pair[0]))).rejects.toThrow(/same spectrum/);
  });

  it.each([
    [/Hz between bins/, { spectrumBinHz: 1000 }],
    [/not a number/, { spectrum: bytesOf(new Float32Array(128).fill(Number.NaN)) }],
    [/Check the sample rate/, { spectrum: bytesOf(new Float32Array(4)) }],
  ])('refuses a spectrum with %s', async (message, change) => {
    const events = resonantEvents(30, [150_000]);
    await expect(trainStatesModel([...events, { ...events[0], ...change }])).rejects.toThrow(message);
  });
});

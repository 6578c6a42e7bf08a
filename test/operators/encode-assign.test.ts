import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { bytesOf } from '../../src/records/samples.ts';
import { drive, ofKind } from '../support/drive.ts';
import { resonantEvents, statesModel } from '../support/states.ts';

const steps = { encode: {}, assign: {} };
const end = { kind: 'end', asset: 'coupon', sensor: '1', runId: 'run', timeUs: 1e6 };
const model = await statesModel();

describe('encode and assign', () => {
  it('give each event one state, in order, and pass markers on', async () => {
    const events = resonantEvents(4, [150_000, 360_000, 50_000, 280_000], { seed: 5 });
    const { output } = await drive(steps, [...events, end], { models: [model] });
    expect(output).toMatchObject([
      { eventId: 'coupon/0', modelId: model.id, state: 0, flag: 'ok', stateCount: 2, severeFrom: 1 },
      { eventId: 'coupon/1', state: 1, flag: 'ok', stateName: 'fibre breakage' },
      { eventId: 'coupon/2', flag: 'noise', damageMode: null },
      { eventId: 'coupon/3', flag: 'novel', damageMode: 'debonding' },
      end,
    ]);
  });

  it('give the same bits however the batches are cut', async () => {
    const events = resonantEvents(150, [150_000, 360_000], { seed: 6 });
    const run = async (batchSize) => (await drive(steps, events, { models: [model], batchSize })).topics;
    const alone = await run(1);
    await fc.assert(
      fc.asyncProperty(fc.integer({ min: 2, max: 150 }), async (size) => {
        expect(await run(size)).toEqual(alone);
      }),
      { seed: 1, numRuns: 8 },
    );
  });

  it('carry the inhibit tag and the mean frequency content', async () => {
    const [event] = resonantEvents(1, [150_000]);
    const spectrum = bytesOf(new Float32Array(128).fill(3, 32, 64));
    const { output } = await drive(steps, [{ ...event, spectrum, inhibited: true }], { models: [model] });
    expect(output).toMatchObject([{ inhibited: true, frequencyContent: 0.25 }]);
  });

  it('pass only markers when there is no model', async () => {
    expect((await drive(steps, [...resonantEvents(3, [150_000]), end])).output).toEqual([end]);
  });

  it('give a silent record a state', async () => {
    const [event] = resonantEvents(1, [150_000]);
    const silent = { ...event, peakFrequencyHz: 0, spectrum: bytesOf(new Float32Array(128)) };
    const [state] = (await drive(steps, [silent], { models: [model] })).output;
    expect(state.flag).toBe('noise');
    expect(state.distance).toBeGreaterThan(0);
  });

  it('read a wider spectrum, and refuse one that ends early or lies on another grid', async () => {
    const events = [{ bins: 256 }, { bins: 64 }, { binHz: 5000 }].flatMap((grid) =>
      resonantEvents(1, [150_000], grid),
    );
    const { output, rejected } = await drive(steps, events, { models: [model] });
    expect(output).toMatchObject([{ state: 0, flag: 'ok' }]);
    expect(rejected.map(({ error }) => error.message)).toEqual([
      expect.stringMatching(/up to 500 kHz, and these end at 250 kHz. Record at 1000 kS\/s/),
      expect.stringMatching(/3906.25 Hz between bins, and these have 5000/),
    ]);
  });

  it("use each asset's live model, and follow the stamp when it is no longer live", async () => {
    const other = await statesModel(resonantEvents(30, [120_000, 180_000]));
    const byId = (id) => [model, other].find((known) => known.id === id);
    const events = ['a', 'b', 'a'].flatMap((asset) => resonantEvents(1, [150_000], { asset }));
    const live = (asset) => [asset === 'a' ? model : other];
    const { output: latents } = await drive({ encode: {} }, events, { catalog: { live, byId } });
    const { output } = await drive({ assign: {} }, latents, { catalog: { live: () => [], byId } });
    expect(output.map(({ modelId }) => modelId)).toEqual([model.id, other.id, model.id]);

    const cut = { ...latents[0], vector: latents[0].vector.subarray(4) };
    const refused = await drive({ assign: {} }, [latents[1], cut], { models: [model] });
    expect(ofKind(refused.output, 'state')).toEqual([]);
    expect(refused.rejected.map(({ error }) => error.code)).toEqual(['model', 'record']);
  });
});

import { expect, test } from 'vitest';
import { simulateCoupon } from '../../src/daq/simulator/coupon.ts';
import { fixedCatalog } from '../../src/models/catalog.ts';
import { EmbeddedRunner } from '../../src/runtime/embedded-runner.ts';
import { loadTopology } from '../../src/runtime/topology-file.ts';
import { collect, ofKind } from '../support/drive.ts';
import { statesModel } from '../support/states.ts';

/** All that the default topology makes of a simulated coupon's hits. */
async function pull(options, models = []) {
  const { labelledHits, truth } = simulateCoupon({ sensors: 1, ...options });
  const runner = new EmbeddedRunner(await loadTopology(), fixedCatalog(models));
  const outputs = await collect(runner.run('waveforms', labelledHits.records()));
  return { truth, records: outputs.flatMap(({ records }) => records) };
}

const model = await statesModel(ofKind((await pull({ seed: 1, durationS: 12 })).records, 'event'), {
  material: undefined,
});

test('a model trained on one coupon sees another drift, after its damage begins and before it breaks', async () => {
  const { truth, records } = await pull({ seed: 2, durationS: 35 }, [model]);
  const [first] = ofKind(records, 'alarm').sort((a, b) => a.timeUs - b.timeUs);
  const drift = ofKind(records, 'alarm').filter(({ rule }) => rule === 'drift');
  expect(drift).toMatchObject([{ active: true, reason: { modelId: model.id } }]);
  expect(first.timeUs).toBeGreaterThan(truth.onsetUs);
  expect(drift[0].timeUs).toBeLessThan(truth.ruptureUs - 5e6);
});

test('a sound coupon arms the drift rule and raises no alarm', async () => {
  const { records } = await pull({ seed: 3, durationS: 45, fails: false }, [model]);
  expect(ofKind(records, 'condition').findLast(({ rule }) => rule === 'drift').status).toBe('armed');
  expect(ofKind(records, 'alarm')).toEqual([]);
});

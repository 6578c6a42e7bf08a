import { expect, test } from 'vitest';
import { Random } from '../../src/signal/random.ts';
import { drive, ofKind } from '../support/drive.ts';
import { diagnosisRecord, endRecord, gapRecord } from '../support/records.ts';
import { commandRecord } from '../support/rule-inputs.ts';

const times = (count, severe, fields = {}) => Array(count).fill(diagnosisRecord(severe, fields));
const command = (action, fields = {}) => commandRecord(action, { asset: 'coupon', ...fields });

async function stagesOf(records, settings = {}, batchSize = 7) {
  return ofKind((await drive({ pool: settings }, records, { batchSize })).output, 'stage');
}

const countsOf = async (records) => (await stagesOf(records)).map(({ events }) => events);

test('one event says what its diagnosis says, and more say more, up to the window', async () => {
  const stages = await stagesOf(times(40, 0.6));
  expect(stages[0]).toMatchObject({ label: 'severe', probability: expect.closeTo(0.6, 9), events: 1 });
  expect(stages[29].probability).toBeGreaterThan(0.9);
  expect(stages[39]).toEqual(stages[29]);
  expect(stages[39].probabilities.minor).toBeCloseTo(1 - stages[39].probability, 9);
});

test.each([
  [0, 1.5 ** 10],
  [1, 1.5],
])('at a correlation of %d, ten odds of 1.5 make %d', async (correlation, odds) => {
  const stages = await stagesOf(times(10, 0.6), { correlation });
  expect(stages[9].probability).toBeCloseTo(odds / (1 + odds), 9);
});

test('the stage follows a change, and one certain event does not turn it', async () => {
  const stages = await stagesOf([...times(30, 0.8), diagnosisRecord(0), ...times(30, 0.2)]);
  expect([30, 60].map((at) => stages[at].label)).toEqual(['severe', 'minor']);
});

test('the probability is honest on simulated events that err together', async () => {
  const random = new Random(1);
  const truths = Array.from({ length: 400 }, (_, at) => at % 2 === 0);
  // Log odds of mean ±m and variance 2m are calibrated. A tenth of that variance is common to a sensor.
  const records = truths.flatMap((isSevere, at) => {
    const centre = (isSevere ? 0.2 : -0.2) + Math.sqrt(0.04) * random.normal();
    return Array.from({ length: 30 }, () =>
      diagnosisRecord(1 / (1 + Math.exp(-centre - Math.sqrt(0.36) * random.normal())), { asset: `${at}` }),
    );
  });
  const overstatement = async (settings) => {
    const full = (await stagesOf(records, settings, records.length)).filter(({ events }) => events === 30);
    const gaps = full.map(
      ({ label, probability }, at) => probability - +((label === 'severe') === truths[at]),
    );
    return gaps.reduce((sum, gap) => sum + gap) / gaps.length;
  };
  expect(Math.abs(await overstatement({}))).toBeLessThan(0.04);
  expect(await overstatement({ correlation: 0 })).toBeGreaterThan(0.1);
});

test('each sensor and task has a window, which a new run keeps and another model ends', async () => {
  const others = [{}, { sensor: '2' }, { task: 'location' }, { runId: 'next' }, { modelId: 'next' }];
  expect(await countsOf(others.map((fields) => diagnosisRecord(0.6, fields)))).toEqual([1, 1, 1, 2, 1]);
});

test.each([
  [{}, [1, 1]],
  [{ sensor: '2' }, [2, 1]],
  [{ rule: 'drift' }, [2, 2]],
])('a reset of %o leaves windows of %o', async (fields, counts) => {
  const both = ['1', '2'].map((sensor) => diagnosisRecord(0.6, { sensor }));
  expect((await countsOf([...both, command('reset', fields), ...both])).slice(2)).toEqual(counts);
});

test('inhibited events are left out, by their tag or by a command', async () => {
  const [plain, tagged] = [diagnosisRecord(0.6), diagnosisRecord(0.6, { inhibited: true })];
  const records = [plain, tagged, command('inhibit', { seconds: 60 }), plain, command('release'), plain];
  expect(await countsOf(records)).toEqual([1, 2]);
});

test('markers and commands pass in their places', async () => {
  const records = [gapRecord(), command('reset'), endRecord()];
  expect((await drive({ pool: {} }, records)).output).toEqual(records);
});

import { join } from 'node:path';
import { expect, test } from 'vitest';
import { crackle, readJsonLines, scratchFolder, tryCrackle } from '../support/command-line.ts';
import { saveCoupon } from '../support/rule-inputs.ts';

test('a run shows its alarms, and its saved baselines arm the next run from its first hit', async () => {
  const folder = scratchFolder();
  const [coupon, first, second, saved] = ['coupon.npz', 'first', 'second', 'site.baselines.json'].map(
    (name) => join(folder, name),
  );
  await saveCoupon(coupon, [...Array(20).fill(100), 20_000]);
  const summary = await crackle('run', '--input', coupon, '--out', first);
  expect(summary).toMatch(/loud-hit +high +20\.000 s +1 +A hit of 86\.0 dB/);
  expect(summary).toContain(
    'Not armed at the end: surge (learning) on 1 of 1 sensors, growth (learning) on 1 of 1 sensors.',
  );
  expect(await crackle('alarms', '--run', first)).toMatch(/coupon +loud-hit +high +unacknowledged/);
  expect(await crackle('alarms', 'rules', '--run', first)).toMatch(/surge +learning \(\d+ of 5\)/);

  await crackle('alarms', 'save', '--run', first, '--out', saved);
  await saveCoupon(coupon, [20_000]);
  await crackle('run', '--input', coupon, saved, '--out', second);
  expect(readJsonLines(join(second, 'alarms.jsonl'))).toMatchObject([
    { rule: 'loud-hit', active: true, timeUs: 0 },
  ]);
});

test('a shelf needs a duration with a unit', async () => {
  const { stderr } = await tryCrackle(
    'alarms',
    'shelve',
    'coupon',
    'drift',
    '--for',
    '8',
    '--brokers',
    '127.0.0.1:9092',
  );
  expect(stderr).toContain('such as 8h');
});

import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { crackle, scratchFolder, tryCrackle } from '../support/command-line.ts';
import { saveNpz } from '../support/recordings.ts';

describe('crackle inspect', () => {
  it('sums up a recording, as JSON and as a table', async () => {
    const rows = [Int16Array.of(1, -8, 3), Int16Array.of(4, 5, 6)];
    const path = await saveNpz(join(scratchFolder(), 'hits.npz'), rows, { label: ['__proto__', 'b'] });
    const flags = ['--sample-rate', '2e6', '--volts-per-count', '0.5'];
    expect(JSON.parse(await crackle('inspect', path, '--json', ...flags)).channels).toMatchObject([
      { name: '1', sampleRateHz: 2e6, records: 2, samples: 6, minVolts: -4, maxVolts: 3 },
    ]);
    expect(await crackle('inspect', path, ...flags)).toMatch(
      /hits +1 +triggered +2,000,000 +2 +6 .* __proto__ \(1\), b \(1\)/,
    );
    expect(await tryCrackle('inspect', path)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('--sample-rate'),
    });
  });

  it('reads back what simulate writes', async () => {
    const folder = scratchFolder();
    await crackle('simulate', '--out', join(folder, 'a.wav'), '--duration', 0.3);
    const truth = JSON.parse(
      await crackle('simulate', '--out', join(folder, 'b.npz'), '--duration', 1, '--json'),
    );
    const severe = truth.hits.filter(({ label }) => label === 'severe').length;
    expect(JSON.parse(await crackle('inspect', folder, '--json')).channels).toMatchObject([
      { asset: 'a', name: '1', records: 1, samples: 300_000, calibrated: true },
      { asset: 'a', name: '2', records: 1, samples: 300_000 },
      { asset: 'b', records: truth.hits.length, labels: { severe } },
    ]);
  });
});

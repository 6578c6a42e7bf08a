import { join } from 'node:path';
import { expect, test } from 'vitest';
import { samplesOf } from '../../src/records/samples.ts';
import { toneEvents } from '../support/classifier.ts';
import { crackle, readJsonLines, scratchFolder, tryCrackle } from '../support/command-line.ts';
import { saveNpz } from '../support/recordings.ts';

const folder = scratchFolder();

function save(name, events) {
  const waveforms = events.map(({ signal }) => samplesOf(signal));
  const label = events.map((event) => event.label);
  return saveNpz(join(folder, name), waveforms, {
    sample_rate_hz: events[0].signal.sampleRateHz,
    volts_per_count: 1e-6,
    label,
  });
}

test('a classifier is trained, scored and run, and refused on input that is too slow for it', async () => {
  const model = join(folder, 'model');
  const training = [await save('a.npz', toneEvents(40)), await save('b.npz', toneEvents(40, { seed: 2 }))];
  const report = await crackle(
    'train',
    'classifier',
    ...training,
    '--out',
    model,
    '--task',
    'tone',
    '--epochs',
    5,
  );
  expect(report).toMatch(/on 40 held-out events \([ab]\)/);

  const unseen = toneEvents(30, { seed: 3, sampleRateHz: 2e6 });
  const input = await save('unseen.npz', unseen);
  const scores = JSON.parse(await crackle('evaluate', input, '--model', model, '--json'));
  expect(scores).toMatchObject({ task: 'tone', events: 30, accuracy: 1 });
  await crackle('run', '--model', model, '--input', input, '--out', join(folder, 'run'));
  const diagnoses = readJsonLines(join(folder, 'run', 'diagnoses.jsonl'));
  expect(diagnoses.map(({ label }) => label)).toEqual(unseen.map(({ label }) => label));

  const slow = await save('slow.npz', toneEvents(4, { sampleRateHz: 5e5 }));
  const { code, stderr } = await tryCrackle(
    'run',
    '--model',
    model,
    '--input',
    slow,
    '--out',
    join(folder, 'no'),
  );
  expect(code).toBe(1);
  expect(stderr.match(/does not fit/g)).toHaveLength(1);
});

import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { crackle, readJsonLines, scratchFolder, tryCrackle } from '../support/command-line.ts';
import { saveHits } from '../support/ringing-hits.ts';

const folder = scratchFolder();
const at = (name) => join(folder, name);

const recording = await saveHits(at('a.npz'), 60, 1e6);
const printed = await crackle('train', 'states', recording, '--material', 'cfrp', '--out', at('model'));

it('prints R² beside its references, and the ranked states', () => {
  expect(printed).toMatch(/R² of PCA \(76\) +R² of the mean spectrum/);
  expect(printed).toMatch(
    /0 +matrix cracking +50%.* no .*\n +1 +delamination +50%.* yes: the material's bands/,
  );
});

it('scores and runs the model on a recording of a higher sample rate', async () => {
  const input = await saveHits(at('b.npz'), 30, 5e6);
  const { r2, events, modelId } = JSON.parse(
    await crackle('evaluate', input, '--model', at('model'), '--json'),
  );
  expect(r2).toBeGreaterThan(0.98);
  expect(events).toBe(30);

  await crackle('run', '--model', at('model'), '--input', input, '--out', at('run'));
  const expected = Array.from({ length: 30 }, (_, index) => ({ modelId, state: index % 2, flag: 'ok' }));
  expect(readJsonLines(at('run/states.jsonl'))).toMatchObject(expected);
});

it('refuses a recording that does not cover the band, in one line', async () => {
  const { code, stderr } = await tryCrackle(
    'evaluate',
    await saveHits(at('c.npz'), 4, 5e5),
    '--model',
    at('model'),
  );
  expect(code).toBe(1);
  expect(stderr).toMatch(/^error: .*these end at 250 kHz. Record at 1000 kS\/s or more.*\n$/m);
});

it("ranks by the topology's profile", async () => {
  const modes = '[{name: shear, fromHz: 0, toHz: 180000, severe: true}]';
  writeFileSync(at('rock.yaml'), `extends: composite\nprofile: {name: rock, floorHz: 0, modes: ${modes}}`);
  const flags = ['--topology', at('rock.yaml'), '--out', at('rock'), '--json'];
  const { outputs } = JSON.parse(await crackle('train', 'states', at('a.npz'), ...flags));
  expect(outputs.states[outputs.severeFrom].name).toBe('shear');
});

it('leaves no folder when training fails', async () => {
  const { code, stderr } = await tryCrackle(
    'train',
    'states',
    await saveHits(at('d.npz'), 5, 1e6),
    '--out',
    at('few'),
  );
  expect([code, existsSync(at('few'))]).toEqual([1, false]);
  expect(stderr).toMatch(/at least 20 events, and the input has 5/);
});

import { spawnSync } from 'node:child_process';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { Classifier } from '../../src/models/classifier/classifier.ts';
import { trainClassifierModel } from '../../src/models/classifier/train.ts';
import { packModel } from '../../src/models/folder.ts';
import { packageFile } from '../../src/package-files.ts';
import { writeModelFolder } from '../../src/storage/model-files.ts';
import { classifierModel, TONES, toneEvents } from '../support/classifier.ts';
import { scratchFolder } from '../support/command-line.ts';
import { drive } from '../support/drive.ts';
import { differences } from '../support/same-records.ts';

const end = { kind: 'end', asset: 'coupon', sensor: '1', runId: 'run', timeUs: 1e6 };
const folder = await trainClassifierModel(toneEvents(80), { epochs: 4 });
const severity = await Classifier.open(folder);
const classes = { far: TONES.minor, close: TONES.severe };
const location = await classifierModel(toneEvents(16, { classes }), { task: 'location', epochs: 1 });

test('gives each event a diagnosis per task, and leaves markers in place', async () => {
  const events = toneEvents(2, { seed: 7 });
  const { output } = await drive({ densenet: {} }, [events[0], end, events[1]], {
    models: [severity, location],
  });
  expect(output).toMatchObject([
    { eventId: 'coupon/0', task: 'location', modelId: location.id },
    { eventId: 'coupon/0', task: 'severity', modelId: severity.id, label: 'minor' },
    end,
    { eventId: 'coupon/1', task: 'location' },
    { eventId: 'coupon/1', task: 'severity', label: 'severe' },
  ]);
  const { probability, probabilities } = output[1];
  expect(probabilities).toEqual({ minor: probability, severe: expect.closeTo(1 - probability, 9) });
});

test('gives interference no diagnosis', async () => {
  const events = toneEvents(2).map((event, at) => ({ ...event, interference: at === 1 }));
  const { output } = await drive({ densenet: {} }, events, { models: [severity] });
  expect(output).toMatchObject([{ eventId: events[0].eventId }]);
});

test('passes only markers for an asset with no classifier', async () => {
  const catalog = { live: (asset) => (asset === 'other' ? [severity] : []), byId: () => undefined };
  expect((await drive({ densenet: {} }, [...toneEvents(2), end], { catalog })).output).toEqual([end]);
});

test('results do not depend on batching', async () => {
  const run = async (batchSize) =>
    (await drive({ densenet: {} }, toneEvents(300, { seed: 3 }), { models: [location], batchSize })).output;
  const whole = await run(300);
  expect(whole).toHaveLength(300);
  for (const batchSize of [1, 7]) expect(differences(await run(batchSize), whole)).toEqual([]);
});

test.each([8e5, 2.5e6])('resamples %i samples per second', async (sampleRateHz) => {
  const events = toneEvents(20, { sampleRateHz });
  const { output } = await drive({ densenet: {} }, events, { models: [severity] });
  expect(output.map(({ label }) => label)).toEqual(events.map(({ label }) => label));
});

test("refuses an event whose rate cannot carry the model's band, and goes on", async () => {
  const events = [...toneEvents(1, { sampleRateHz: 5e5, asset: 'slow' }), ...toneEvents(1)];
  const { output, rejected } = await drive({ densenet: {} }, events, { models: [severity] });
  expect(output).toMatchObject([{ asset: 'coupon' }]);
  expect(rejected.map(({ error }) => error.message)).toEqual([
    expect.stringMatching(/does not fit sensor 1 of slow: .* 500 kS\/s carries only 250 kHz/),
  ]);
});

test('a network that cannot run is refused when opened, and the others still run', async () => {
  const broken = packModel(folder.manifest, { 'network.onnx': Buffer.from('no network') });
  await expect(Classifier.open(broken)).rejects.toThrow(`model ${broken.id} could not run`);
  expect(await severity.probabilities(toneEvents(1))).toHaveLength(1);
});

test('a process that exits while a classifier computes keeps its exit code', async () => {
  const path = scratchFolder();
  await writeModelFolder(path, {}, async () => ({ folder }));
  const program = `
    const { loadModels } = await import(process.argv[1]);
    const [model] = await loadModels([process.argv[2]]);
    const signal = { format: 'int16', samples: Buffer.alloc(512), sampleRateHz: 1e6 };
    for (let i = 0; i < 20; i++) model.probabilities(new Array(256).fill({ signal, pretriggerSamples: 0 }));
    setTimeout(() => process.exit(3), 20);`;
  const loader = pathToFileURL(packageFile('dist/storage/load-models.js')).href;
  const { status, stderr } = spawnSync(process.execPath, [
    '--input-type=module',
    '-e',
    program,
    loader,
    path,
  ]);
  expect([status, `${stderr}`]).toEqual([3, '']);
});

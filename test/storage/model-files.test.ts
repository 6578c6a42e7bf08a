import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, it } from 'vitest';
import { packModel, provenanceOf } from '../../src/models/folder.ts';
import { readModelFolders } from '../../src/storage/load-models.ts';
import { readModelFolder, writeModelFolder } from '../../src/storage/model-files.ts';

const root = mkdtempSync(join(tmpdir(), 'crackle-models-'));
afterAll(() => rmSync(root, { recursive: true }));

function pack({ task = 'depth', weights = [1, 2, 3], accuracy = 0.5 } = {}) {
  const trainedOn = provenanceOf([{ asset: 'plate', sensor: '1' }]);
  const sections = { preprocessing: {}, outputs: {}, training: {}, scores: { accuracy }, curves: {} };
  return packModel(
    { kind: 'classifier', task, trainedOn, ...sections },
    { 'net.onnx': Buffer.from(weights) },
  );
}

async function stored(folder = pack()) {
  const path = mkdtempSync(join(root, 'model-'));
  await writeModelFolder(path, {}, async () => ({ folder }));
  return path;
}

function edit(path, from, to) {
  const file = join(path, 'manifest.json');
  writeFileSync(file, readFileSync(file, 'utf8').replaceAll(from, to));
}

describe('a model folder', () => {
  it('comes back as it was stored', async () => {
    expect(readModelFolder(await stored())).toEqual(pack());
  });

  it('has an id that follows its files and its manifest', () => {
    const ids = [pack(), pack(), pack({ weights: [1, 2, 4] }), pack({ accuracy: 0.6 })].map(({ id }) => id);
    expect(ids[1]).toBe(ids[0]);
    expect(new Set(ids).size).toBe(3);
  });

  it('keeps its id when a checkout changes the line ends', async () => {
    const path = await stored();
    edit(path, '\n', '\r\n');
    expect(readModelFolder(path).id).toBe(pack().id);
  });

  it.each([
    [/There is no model at/, (path) => rmSync(path, { recursive: true })],
    [/has no manifest.json/, (path) => rmSync(join(path, 'manifest.json'))],
    [/manifest.json cannot be read/, (path) => edit(path, '}', '')],
    [/manifest.json has changed/, (path) => edit(path, '0.5', '0.9')],
    [/format 3.*Update Crackle/, (path) => edit(path, '"formatVersion": 2', '"formatVersion": 3')],
    [/net.onnx is missing/, (path) => rmSync(join(path, 'net.onnx'))],
    [/net.onnx has changed/, (path) => writeFileSync(join(path, 'net.onnx'), 'x')],
  ])('is refused with %s', async (message, spoil) => {
    const path = await stored();
    spoil(path);
    expect(() => readModelFolder(path)).toThrow(message);
  });

  it('runs beside a model of another task, but not of the same', async () => {
    const [first, rival, other] = await Promise.all(
      [{}, { weights: [9] }, { task: 'severity' }].map((change) => stored(pack(change))),
    );
    expect(readModelFolders([first, other, first])).toHaveLength(2);
    expect(() => readModelFolders([first, rival])).toThrow(/both models for the task "depth"/);
  });
});

import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { openInputs } from '../../src/daq/inputs.ts';
import { silent } from '../../src/reporter.ts';
import { scratchFolder } from '../support/command-line.ts';
import { readInput, saveWav } from '../support/recordings.ts';

/** A number makes a WAV file that holds it, and a text is written as it is. */
async function folderOf(files) {
  const folder = scratchFolder();
  for (const [name, content] of Object.entries(files)) {
    const path = join(folder, name);
    mkdirSync(dirname(path), { recursive: true });
    if (typeof content === 'number') await saveWav(path, [Int16Array.of(content, 0)]);
    else writeFileSync(path, content);
  }
  return folder;
}

const assetsOf = ({ sources }) => sources.map(({ asset }) => asset);

describe('openInputs', () => {
  it('reads a folder by name, and passes over notes in silence', async () => {
    const input = await readInput(
      await folderOf({
        'b10.WAV': 1,
        'b9.wav': 2,
        'a/c.wav': 3,
        'README.md': 'x',
        'LICENSE.txt': 'x',
        '._b9.wav': 'x',
      }),
    );
    expect(assetsOf(input)).toEqual(['c', 'b9', 'b10']);
    expect(input.warnings).toEqual([]);
  });

  it('warns of a file in a folder that it does not know', async () => {
    const { warnings } = await readInput(await folderOf({ 'a.wav': 1, 'b.xyz': 'x' }));
    expect(warnings).toEqual([expect.stringContaining('b.xyz')]);
  });

  it.each([
    ['a missing file', {}, 'gone.wav', /gone.wav: no such file/],
    ['an empty folder', { 'README.md': 'x' }, '', /holds no recording/],
    ['an unknown format', { 'a.xyz': 'x' }, 'a.xyz', /a.xyz: its format is unknown.*\.wav/],
    ['an empty file', { 'a.wav': '' }, 'a.wav', /a.wav: it is empty/],
    ['a damaged recording in a folder', { 'a.wav': 1, 'b.npz': 'PK' }, '', /b.npz: it is cut short/],
  ])('refuses %s before any work', async (_, files, name, message) => {
    await expect(openInputs([join(await folderOf(files), name)], {}, silent)).rejects.toThrow(message);
  });

  it('takes a file once, however it is reached', async () => {
    const folder = await folderOf({ 'a.wav': 1 });
    symlinkSync(folder, join(folder, 'loop'));
    expect(await openInputs([folder, join(folder, 'a.wav')], {}, silent)).toHaveLength(1);
  });

  it('keeps different files of one name apart', async () => {
    const input = await readInput(
      await folderOf({ 'x/1/t.wav': 1, 'y/1/t.wav': 2, 'y/2/t.wav': 3, 'u.wav': 4, 'u.bwf': 5 }),
    );
    expect(assetsOf(input)).toEqual(['u.bwf', 'u.wav', 'x/1/t', 'y/1/t', '2/t']);
    expect(new Set(input.waveforms.map(({ runId }) => runId)).size).toBe(5);
  });

  it('names sensors, applies gains and drops channels as the site file says', async () => {
    const sensors = '{ root: { channel: 1, gainDb: 20 }, tip: { channel: 3 } }';
    const folder = await folderOf({
      'site.yaml': `assets: { blade: { source: daq, sensors: ${sensors}, unusedChannels: [2] } }`,
    });
    const path = await saveWav(
      join(folder, 'x.wav'),
      [1, 2, 3].map((value) => Float32Array.of(value)),
    );
    const site = join(folder, 'site.yaml');
    expect((await readInput(path, { site, name: 'daq' })).records).toMatchObject([
      { asset: 'blade', sensor: 'root', signal: { voltsPerCount: 0.1, calibrated: true } },
      { asset: 'blade', sensor: 'tip', signal: { voltsPerCount: 1, calibrated: false } },
      { kind: 'end', sensor: 'root' },
      { kind: 'end', sensor: 'tip' },
    ]);
    await expect(openInputs([path], { site }, silent)).rejects.toThrow(
      /no sensor on channel 1 of the source "x"/,
    );
  });

  it('gives the same records wherever the file lies', async () => {
    const [one, other] = [await folderOf({ 't.wav': 1 }), await folderOf({ 'deep/t.wav': 1 })];
    expect((await readInput(one)).records).toEqual((await readInput(other)).records);
  });
});

import { execFile } from 'node:child_process';
import { readFileSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { beforeAll, expect, test } from 'vitest';
import { packageFile } from '../src/package-files.ts';
import { crackle, readJsonLines, scratchFolder } from './support/command-line.ts';
import { saveWav } from './support/recordings.ts';

const example = (name) => packageFile(`examples/library/${name}`);
const node = (name, ...args) => promisify(execFile)(process.execPath, [example(name), ...args]);

const folder = scratchFolder();
const recording = join(folder, 'coupon.wav');
let events: { amplitudeDb: number }[];

beforeAll(async () => {
  await crackle('simulate', '--out', recording, '--duration', 1.5, '--sensors', 1);
  await crackle('run', '--topology', example('own-operator.yaml'), '--input', recording, '--out', folder);
  events = readJsonLines(join(folder, 'events.jsonl'));
});

test('reads a recording in volts, and warns of one that is cut', async () => {
  const path = await saveWav(join(folder, 'cut.wav'), [Int16Array.of(5, -250, 7, 9)], 1e6, 1e-5);
  truncateSync(path, readFileSync(path).length - 2);
  const { stdout, stderr } = await node('read-recording.js', path);
  expect(stdout).toBe('sensor 1 peaks at 2.500 mV\n');
  expect(stderr).toMatch(/Crackle: .*cut\.wav/);
});

test('runs a topology, with the results of the command line', async () => {
  const { stdout } = await node('run-topology.js', recording);
  expect(stdout.match(/[\d.]+(?= dB)/g)).toEqual(events.map(({ amplitudeDb }) => amplitudeDb.toFixed(1)));
  expect(stdout).toContain('alarm loud-hit');
});

test('loads a model, which gives each event a state', async () => {
  const model = join(folder, 'model');
  const { id } = JSON.parse(await crackle('train', 'states', folder, '--out', model, '--json'));
  const [first, ...states] = (await node('load-model.js', model, recording)).stdout.trim().split('\n');
  expect(first).toBe(`model ${id} for states`);
  expect(states).toHaveLength(events.length);
});

test("runs a user's operator from a topology file", () => {
  const expected = [events[0]];
  for (const event of events) if (event.amplitudeDb > expected.at(-1).amplitudeDb + 3) expected.push(event);
  expect(expected.length).toBeGreaterThan(1);
  expect(readJsonLines(join(folder, 'loudest.jsonl'))).toEqual(expected);
});

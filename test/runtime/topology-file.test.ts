import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadTopology } from '../../src/runtime/topology-file.ts';
import { scratchFolder } from '../support/command-line.ts';

function load(yaml) {
  const path = join(scratchFolder(), 'plant.yaml');
  writeFileSync(path, yaml);
  return loadTopology(path);
}

const nodeNamed = ({ nodes }, name) => nodes.find((node) => node.name === name);

test('composite has a topic after every operator, in three stages', async () => {
  const topology = await loadTopology('composite');
  expect(topology.stages.map(({ name }) => name)).toEqual(['signal', 'states', 'diagnosis']);
  for (const { writes } of topology.nodes) expect(topology.topics.has(writes)).toBe(true);
});

test('a topology of 0.1.0 that removes a branch also loses what has been added to it since', async () => {
  const gone = ['encode', 'assign', 'markov', 'cutover', 'drift', 'severe-share', 'novel-share'];
  const alsoGone = ['densenet', 'densenet-segments', 'diagnosis-cutover', 'severe-diagnoses'];
  const removals = [...gone, ...alsoGone].map((name) => `${name}: false`).join(', ');
  const { topics } = await load(`extends: composite\noperators: { ${removals} }`);
  expect(['damage', 'stages', 'alarms'].map((topic) => topics.has(topic))).toEqual([false, false, true]);
});

test('high-rate passes spectra and latents in memory', async () => {
  const topology = await loadTopology('high-rate');
  expect(['spectra', 'latents', 'events'].map((topic) => topology.topics.has(topic))).toEqual([
    false,
    false,
    true,
  ]);
  expect(nodeNamed(topology, 'fft').fused.map(({ name }) => name)).toEqual(['detect', 'segment']);
});

test('a topology changes, adds and removes the operators that it inherits', async () => {
  const topology = await load(`
extends: composite
operators:
  markov: { window: 50 }
  hourly: { operator: markov, windowSeconds: 3600, writes: hourly-transitions }
  encode: { stage: models }
`);
  expect(nodeNamed(topology, 'markov').settings).toEqual({ window: 50, forecastSteps: 10 });
  expect(nodeNamed(topology, 'hourly')).toMatchObject({ stage: 'models', reads: 'states' });
  expect(topology.topics.get('hourly-transitions')).toBe('transition');
});

test('a file from Windows with a decimal comma reads as a clean one', async () => {
  const topology = await load(
    '\ufeffextends: composite\r\n\r\noperators:\r\n  markov:\r\n    windowSeconds: 2,5\r\n',
  );
  expect(nodeNamed(topology, 'markov').settings.windowSeconds).toBe(2.5);
});

const changed = (operators) => `extends: composite\noperators:\n  ${operators}`;

test.each([
  ['', /plant\.yaml: operators: there are none/],
  ['operators: [', /plant\.yaml: line 1 is not valid YAML/],
  ['operator: {}', /Unrecognized key: "operator"/],
  ['extends: plant.yaml', /Does it extend itself/],
  ['extends: steel', /There is no topology .*steel.*composite/],
  [changed('fourier:'), /operators\.fourier: there is no operator "fourier".*fft, detect/],
  [changed('My Rule:'), /operators\.My Rule: use up to 48 lower-case/],
  [changed('markov: { window: -1 }'), /operators\.markov\.window: Too small/],
  [changed('markov: { widow: 5 }'), /operators\.markov: Unrecognized key: "widow"/],
  [changed('markov:\n    window: 1,500'), /line 4: 1,500 is ambiguous\. Write 1\.500 or 1500/],
  [
    changed('markov: { reads: events }'),
    /operators\.markov\.reads: it reads state records, but "events" holds event/,
  ],
  [changed('assign: false'), /operators\.markov: it reads "states", which no operator writes/],
  [changed('asign: false'), /operators\.asign: composite has no such operator/],
  [changed('markov: { writes: latents }\n  drift: false'), /in a loop/],
  [changed('mine: { operator: ./absent.js }'), /operators\.mine: .*absent\.js did not load/],
  ['extends: composite\nfuse: [events]', /fuse: "events" is always written/],
  ['extends: composite\nfuse: [spectrum]', /fuse: "spectrum" is not a topic between/],
  ['extends: high-rate\noperators:\n  detect: { stage: other }', /fft and detect must be in one stage/],
])('refuses %j', (yaml, message) => expect(load(yaml)).rejects.toThrow(message));

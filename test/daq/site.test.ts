import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadSite, sensorOn } from '../../src/daq/site.ts';
import { scratchFolder } from '../support/command-line.ts';

function site(yaml) {
  const path = join(scratchFolder(), 'site.yaml');
  writeFileSync(path, yaml);
  return loadSite(path);
}

const TURBINE = `
assets:
  blade-a:
    source: hub-*
    unusedChannels: [4]
    sensors:
      root: { channel: 1, gainDb: 40 }
      tip: { channel: 2 }
  blade-b:
    sensors:
      1:
      root: { source: hub-*, channel: 3 }
`;

test.each([
  ['hub-0412', '1', { asset: 'blade-a', sensor: 'root', gainDb: 40 }],
  ['hub-0412', '3', { asset: 'blade-b', sensor: 'root' }],
  ['blade-b', '1', { asset: 'blade-b', sensor: '1' }],
])('maps %s channel %s', (source, channel, sensor) => {
  expect(sensorOn(site(TURBINE), source, channel)).toMatchObject(sensor);
});

test('leaves out an unused channel, and refuses an undeclared one', () => {
  expect(sensorOn(site(TURBINE), 'hub-1', '4')).toBeNull();
  expect(() => sensorOn(site(TURBINE), 'hub-1', '5')).toThrow(/no sensor on channel 5 of the source "hub-1"/);
  expect(() => sensorOn(site(TURBINE), 'mast', '1')).toThrow(/no sensor on channel 1 of the source "mast"/);
});

test('refuses a channel that two sensors claim, by name or by overlapping patterns', () => {
  expect(() => site(`${TURBINE}      tip: { source: hub-*, channel: 2 }`)).toThrow(
    /blade-a\.sensors\.tip and assets\.blade-b\.sensors\.tip both claim channel 2/,
  );
  const overlapping = site(`${TURBINE}      tip: { source: '*-1', channel: 2 }`);
  expect(() => sensorOn(overlapping, 'hub-1', '2')).toThrow(/both claim channel 2 of the source "hub-1"/);
});

test('refuses a sensor that is declared twice', () => {
  expect(() => site(`${TURBINE}      root: { channel: 2 }`)).toThrow(/line 13 .*unique/);
});

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { fromLocalUs } from '../../src/daq/time-zone.ts';
import { crackle, readJsonLines, scratchFolder, tryCrackle } from '../support/command-line.ts';
import { ofKind } from '../support/drive.ts';
import { readInput, saveWav } from '../support/recordings.ts';
import { ramp, watched } from '../support/watched-folder.ts';

const us = (time) => Date.parse(`${time}Z`) * 1000;

/** An AEwin export of one hit at the start of its test. */
const hitAt = (date, time, first = 0) =>
  `SOURCE FILE NAME: C:\\AE\\test.DTA\nDATE: ${date}\nTIME: ${time}\nSAMPLE INTERVAL (Seconds): 0.000001\n` +
  `CHANNEL NUMBER: 1\nTIME OF TEST: 0\n\n${Array.from(ramp(first, 200), (i) => Math.sin(i).toFixed(6)).join('\n')}\n`;

function saved(name, text) {
  const path = join(scratchFolder(), name);
  writeFileSync(path, text);
  return path;
}

test.each([
  ['Europe/Berlin', '2026-01-15T12:00', '2026-01-15T11:00'],
  ['Europe/Berlin', '2026-07-15T12:00', '2026-07-15T10:00'],
  ['Europe/Berlin', '2026-03-29T01:59', '2026-03-29T00:59'],
  ['Europe/Berlin', '2026-03-29T02:30', '2026-03-29T01:30'],
  ['Europe/Berlin', '2026-03-29T03:00', '2026-03-29T01:00'],
  ['Europe/Berlin', '2026-10-25T02:30', '2026-10-25T00:30'],
  ['Europe/Berlin', '2026-10-25T03:00', '2026-10-25T02:00'],
  ['Europe/London', '2026-01-15T12:00', '2026-01-15T12:00'],
  ['America/St_Johns', '2026-01-15T12:00', '2026-01-15T15:30'],
  ['+05:45', '2026-07-15T12:00', '2026-07-15T06:15'],
  ['-8', '2026-07-15T12:00', '2026-07-15T20:00'],
])('in %s, %s is %s UTC', (zone, local, utc) => {
  expect(fromLocalUs(us(local) + 7, zone)).toBe(us(utc) + 7);
});

test("the flag comes before a source's zone, that before the site's, and UTC last", async () => {
  const file = saved('test_1_1.txt', hitAt('July 15, 2026', '12:00:00'));
  const site = saved(
    'site.yaml',
    "timeZone: Europe/Berlin\nsources:\n  hub-*: { timeZone: '+09:00' }\nassets:\n  a: { source: '*', sensors: { 1: } }\n",
  );
  const hourOf = async (options) =>
    new Date((await readInput(file, options)).waveforms[0].timeUs / 1000).getUTCHours();
  expect(await hourOf({})).toBe(12);
  expect(await hourOf({ site })).toBe(10);
  expect(await hourOf({ site, name: 'hub-1' })).toBe(3);
  expect(await hourOf({ site, name: 'hub-1', timeZone: '-01:00' })).toBe(13);
});

test('a recording without a date is not moved', async () => {
  const file = await saveWav(join(scratchFolder(), 'a.wav'), [ramp(0)]);
  expect((await readInput(file, { timeZone: 'Asia/Tokyo' })).waveforms[0].timeUs).toBe(0);
});

test('a watched folder tells apart the two hours that end summer time', async () => {
  const daq = watched({ timeZone: 'Europe/Berlin' });
  const times = ['2026-10-25T00:30', '2026-10-25T01:30'].map(us);
  for (const [i, timeUs] of times.entries())
    daq.write(`test_1_${i}.txt`, hitAt('October 25, 2026', '02:30:00', i), timeUs / 1e6 + 5);
  await daq.until('test_1_1.txt');
  expect(ofKind(daq.records, 'waveform').map(({ timeUs }) => timeUs)).toEqual(times);
});

test('--time-zone dates the events of a run, and an unknown zone is refused before any work', async () => {
  const out = scratchFolder();
  const file = saved('test_1_1.txt', hitAt('July 15, 2026', '12:00:00'));
  await crackle('run', '--input', file, '--out', out, '--time-zone', 'Asia/Tokyo');
  expect(Math.round(readJsonLines(join(out, 'events.jsonl'))[0].timeUs / 1e6)).toBe(
    us('2026-07-15T03:00') / 1e6,
  );
  const refused = await tryCrackle('inspect', file, '--time-zone', 'Berlin');
  expect(refused.stderr).toMatch(/--time-zone.*Give an IANA name/);
});

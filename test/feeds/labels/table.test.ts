import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readLabelRows } from '../../../src/feeds/labels/read-table.ts';
import { LabelTable } from '../../../src/feeds/labels/table.ts';
import { silent } from '../../../src/reporter.ts';
import { scratchFolder } from '../../support/command-line.ts';

const NOON_US = Date.parse('2026-03-01T12:00Z') * 1000;

async function tableOf(text, task = 'severity') {
  const path = join(scratchFolder(), 'labels.csv');
  writeFileSync(path, text);
  return new LabelTable(path, await readLabelRows(path, task));
}

const at = (seconds, more = {}) => ({ asset: 'beam', sensor: '1', timeUs: seconds * 1e6, ...more });

test.each([
  ['plain', 'from,to,label\n0,100.5,minor\n100.5,,severe\n'],
  [
    'a European spreadsheet',
    '\ufeffBeam test;;\r\n\r\nStart [s];End [s];Class\r\n0;100,5;minor\r\n;;\r\n100,5;;severe\r\n',
  ],
  ['milliseconds', 'Label\tfrom_ms\tto_ms\nminor\t0\t100500\nsevere\t100500\t\n'],
  [
    'a file name and a wildcard',
    'file,sensor,from,to,label\ndata\\beam.wav,*,,100.5,minor\nbeam,1,100.5,,severe\n',
  ],
  ['labels in two cases', 'from,to,label\n0,50,minor\n50,100.5,Minor\n100.5,,severe\n'],
])('reads %s', async (_, text) => {
  const table = await tableOf(text);
  expect([0, 100.4, 100.5, 150].map((seconds) => table.labelOf(at(seconds)))).toEqual([
    'minor',
    'minor',
    'severe',
    'severe',
  ]);
  expect(table.labelOf(at(100.6, { startUs: 100.4e6 }))).toBeNull();
});

test('one table serves two tasks', async () => {
  const text = 'sensor,from,to,severity,location\n,,100,minor,\n,100,,severe,\n1,,,,close\n3,,,,far\n';
  const [severity, location] = [await tableOf(text), await tableOf(text, 'location')];
  expect(severity.labelOf(at(120, { sensor: '3' }))).toBe('severe');
  expect(['1', '2', '3'].map((sensor) => location.labelOf(at(120, { sensor })))).toEqual([
    'close',
    null,
    'far',
  ]);
});

test('seconds count from the start of a dated recording, and stored events need dates', async () => {
  const event = at(NOON_US / 1e6 + 70);
  const bySeconds = await tableOf('from,to,label\n0,60,minor\n60,120,severe\n');
  expect(bySeconds.labelOf(event, NOON_US)).toBe('severe');
  expect(() => bySeconds.labelOf(event, undefined)).toThrow('Give dates');
  const byDate = await tableOf(
    'from,to,label\n2026-03-01 12:00,2026-03-01 12:01,minor\n2026-03-01T13:01+01:00,,severe\n',
  );
  expect(byDate.labelOf(event, undefined)).toBe('severe');
});

test.each([
  '14/03/2026 9:30',
  '3/14/2026 09:30:00',
  '14.03.2026 9:30',
  '2026/03/14 09:30',
  '14 Mar 2026 09:30',
])('reads the date %s, and a sensor saved as a float', async (date) => {
  const table = await tableOf(`sensor,from,label\n1.0,${date},severe\n`);
  const seconds = Date.parse('2026-03-14T09:30Z') / 1000;
  expect([seconds - 1, seconds].map((time) => table.labelOf(at(time)))).toEqual([null, 'severe']);
});

test('names rows that contradict each other, and rows that match nothing', async () => {
  const table = await tableOf('asset,from,label\nbeam,0,minor\nbeam,100,severe\nbean,0,minor\n');
  expect(() => table.labelOf(at(120))).toThrow('lines 2 and 3 give two labels to sensor 1 of beam at 120 s');
  const warnings = [];
  table.reportUnused({ ...silent, warn: (message) => warnings.push(message) }, at(120));
  expect(warnings).toEqual([expect.stringContaining('nothing matches line 4.')]);
});

test.each([
  ['0,100,minor\n', 'no row has the headings'],
  ['from,to,label\n', 'no row has a label'],
  ['from,to,label\n01/02/2026,,minor\n', 'line 2: "01/02/2026" is no time'],
  ['from,to,label\n-50,,severe\n', 'line 2: "-50" is no time'],
  ['from,to,label\n9,3,minor\n', 'line 2 ends before it starts'],
  ['from,to,label\n0,100,5,minor\n', 'line 2 has more cells'],
])('refuses %j', async (text, message) => {
  await expect(tableOf(text)).rejects.toThrow(message);
});

import { mkdirSync, readdirSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { silent } from '../../src/reporter.ts';
import { Spool } from '../../src/runtime/spool.ts';
import { scratchFolder } from '../support/command-line.ts';

const parcel = (mark, bytes = 3e6) => [{ topic: 'waveforms', asset: 'a', value: Buffer.alloc(bytes, mark) }];

function drain(spool) {
  const marks = [];
  for (let next = spool.peek(); next; next = spool.peek()) {
    marks.push(...next.parcel.map(({ value }) => value[0]));
    spool.removeThrough(next.id);
  }
  return marks;
}

test('records that leave promptly never touch the disk', () => {
  const folder = scratchFolder();
  const spool = new Spool(folder, silent);
  for (const mark of [1, 2, 3]) spool.add(parcel(mark, 100));
  expect(readdirSync(folder)).toEqual([]);
  expect(drain(spool)).toEqual([1, 2, 3]);
  expect(spool.bytes).toBe(0);
});

test('a record that comes while others are on their way is not removed with them', () => {
  const spool = new Spool(scratchFolder(), silent);
  spool.add(parcel(1, 100));
  const { id } = spool.peek();
  spool.add(parcel(2, 100));
  spool.removeThrough(id);
  expect(drain(spool)).toEqual([2]);
});

test('the next process goes on after the last parcel that was committed, and leaves other files alone', () => {
  const folder = scratchFolder();
  writeFileSync(join(folder, 'notes.txt'), 'mine');
  const first = new Spool(folder, silent);
  for (const mark of [1, 2, 3, 4, 5]) first.add(parcel(mark));
  const committed = first.peek().id;
  first.save();

  const second = new Spool(folder, silent);
  second.removeThrough(committed);
  second.add(parcel(6));
  expect(drain(second)).toEqual([3, 4, 5, 6]);
  expect(readdirSync(folder)).toEqual(['notes.txt']);
});

test('a damaged file is reported, and the others are sent', () => {
  const folder = scratchFolder();
  const first = new Spool(folder, silent);
  for (const mark of [1, 2]) first.add(parcel(mark, 5e6));
  first.save();
  truncateSync(join(folder, readdirSync(folder).sort()[0]), 1000);
  const warnings = [];
  expect(drain(new Spool(folder, { ...silent, warn: (text) => warnings.push(text) }))).toEqual([2]);
  expect(warnings).toEqual([expect.stringMatching(/is damaged/)]);
});

test('the last records of a source that falls silent reach the disk', async () => {
  const folder = scratchFolder();
  new Spool(folder, silent).add(parcel(1, 100));
  await vi.waitFor(() => expect(readdirSync(folder)).toEqual([expect.stringMatching(/parcel$/)]), 10_000);
});

test('records wait in bounded memory while the disk refuses them, and none is lost', async () => {
  const folder = scratchFolder();
  // A folder in the place of the draft fails each write, as a full disk does.
  mkdirSync(join(folder, 'draft'));
  const warnings = [];
  const spool = new Spool(folder, { ...silent, warn: (text) => warnings.push(text) });
  const marks = [];
  while (!spool.isBlocked && marks.length < 30) spool.add(parcel(marks.push(marks.length + 1)));
  expect(spool.bytes).toBeLessThan(72e6);
  expect(warnings).toEqual([expect.stringContaining(`The spool ${folder} cannot be written`)]);

  rmSync(join(folder, 'draft'), { recursive: true });
  await vi.waitFor(() => expect(spool.isBlocked).toBe(false), 10_000);
  expect(drain(new Spool(folder, silent))).toEqual(marks);
});

test('a spool that release 0.1.0 left goes on after the parcel that it committed', () => {
  const folder = scratchFolder();
  const start = 'uQACZ3ZlcnNpb24BZnBhcmNlbIG5AANldG9waWNpd2F2ZWZvcm1zZWFzc2V0YWFldmFsdWVE';
  const stored = {
    '000000000000001-47aa33f6-c47f-48a9-9501-67dbebd38f08.parcel': `${start}AQEBAQ==`,
    '000000000000002-4fff2fdb-092a-44c6-9ce3-b5f592fbd75f.parcel': `${start}AgICAg==`,
  };
  for (const [name, bytes] of Object.entries(stored)) writeFileSync(join(folder, name), bytes, 'base64');
  const spool = new Spool(folder, silent);
  spool.removeThrough(Object.keys(stored)[0]);
  expect(drain(spool)).toEqual([2]);
});

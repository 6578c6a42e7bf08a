import { join } from 'node:path';
import { expect, it } from 'vitest';
import { readEvents } from '../../src/feeds/read-events.ts';
import { createRecordFile } from '../../src/storage/record-files.ts';
import { scratchFolder } from '../support/command-line.ts';
import { collect } from '../support/drive.ts';
import { resonantEvents } from '../support/states.ts';

const path = join(scratchFolder(), 'events.avro');
const file = createRecordFile(path, 'event');
await file.write(
  ['a', 'b', 'interference'].flatMap((asset) =>
    resonantEvents(3, [150_000], { asset }).map((event, i) => ({
      ...event,
      sensor: `${i}`,
      inhibited: i === 1,
      interference: asset === 'interference',
    })),
  ),
);
await file.close();

it.each([
  [{}, 'a/0 a/2 b/0 b/2'],
  [{ includeInhibited: true, selection: { fromUs: 1000, toUs: 2000 } }, 'a/1 b/1'],
  [{ selection: { assets: ['b'], sensors: ['2'] } }, 'b/2'],
])('with %j reads %s', async (options, ids) => {
  expect((await collect(readEvents([path], options))).map(({ eventId }) => eventId).join(' ')).toBe(ids);
});

it('asks for an input when it has none', async () => {
  await expect(collect(readEvents([]))).rejects.toThrow(/Give an input, or --brokers/);
});

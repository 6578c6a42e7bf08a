import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writeWhole } from '../../src/storage/whole-output.ts';
import { scratchFolder } from '../support/command-line.ts';

const fill = (text) => async (draft) => {
  mkdirSync(draft);
  writeFileSync(join(draft, 'result'), text);
};

test('a failure leaves nothing behind', async () => {
  const folder = scratchFolder();
  const failing = writeWhole(join(folder, 'out'), {}, async (draft) => {
    await fill('half')(draft);
    throw new Error('stopped');
  });
  await expect(failing).rejects.toThrow('stopped');
  expect(readdirSync(folder)).toEqual([]);
});

test("only force replaces a file, and the folder's other files stay", async () => {
  const folder = scratchFolder();
  writeFileSync(join(folder, 'notes'), 'mine');
  await expect(writeWhole(folder, {}, fill('first'))).rejects.toThrow(/already exists/);
  await writeWhole(folder, { files: ['result'] }, fill('first'));
  await expect(writeWhole(folder, { files: ['result'] }, fill('second'))).rejects.toThrow(
    /result already exists/,
  );
  await writeWhole(folder, { force: true }, fill('third'));

  expect(readdirSync(folder)).toEqual(['notes', 'result']);
  expect(readFileSync(join(folder, 'result'), 'utf8')).toBe('third');
});

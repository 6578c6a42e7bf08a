import { readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import * as fc from 'fast-check';
import { expect } from 'vitest';
import { CrackleError } from '../../src/errors.ts';
import { scratchFolder } from './command-line.ts';
import { readInput, voltsOf } from './recordings.ts';

/** Reads a changed copy of a file. Gives nothing if it is refused with a message that a reader wrote. */
async function readOrRefuse(path, bytes, options) {
  writeFileSync(path, bytes);
  try {
    return await readInput(path, options);
  } catch (error) {
    expect(error).toBeInstanceOf(CrackleError);
    expect(error.message).toContain(basename(path));
    expect([TypeError, RangeError, ReferenceError]).not.toContain(error.cause?.constructor);
    return undefined;
  }
}

/** Cut anywhere, the file is refused, or gives a beginning of each sensor's samples and warns of any loss. */
export async function expectSafeWhenCut(path, options = {}, numRuns = 60) {
  const bytes = readFileSync(path);
  const whole = await readInput(path, options);
  const sensors = new Set(whole.waveforms.map(({ sensor }) => sensor));
  const copy = join(scratchFolder(), basename(path));
  const property = fc.asyncProperty(fc.nat(bytes.length - 1), async (length) => {
    const cut = await readOrRefuse(copy, bytes.subarray(0, length), options);
    for (const sensor of cut ? sensors : []) {
      const [read, all] = [voltsOf(cut.waveforms, sensor), voltsOf(whole.waveforms, sensor)];
      expect(read).toEqual(all.slice(0, read.length));
      if (read.length < all.length) expect(cut.warnings).not.toEqual([]);
    }
  });
  await fc.assert(property, { seed: 1, numRuns });
}

/** With any one byte changed, the file is refused or `judge` accepts what is read, beside the sound file's. */
export async function expectSafeWhenCorrupted(path, judge, options = {}, numRuns = 150) {
  const bytes = readFileSync(path);
  const whole = await readInput(path, options);
  const copy = join(scratchFolder(), basename(path));
  const property = fc.asyncProperty(
    fc.nat(bytes.length - 1),
    fc.integer({ min: 1, max: 255 }),
    async (at, flip) => {
      const changed = Buffer.from(bytes);
      changed[at] ^= flip;
      const read = await readOrRefuse(copy, changed, options);
      if (read) judge(read, whole, at);
    },
  );
  await fc.assert(property, { seed: 1, numRuns, unbiased: true });
}

/** For formats without a checksum, where a changed value cannot be noticed: no sample goes or comes unannounced. */
export function sameCountOrWarned(read, whole) {
  const bytesIn = ({ waveforms }) => waveforms.reduce((sum, { signal }) => sum + signal.samples.length, 0);
  if (read.warnings.length === 0) expect(bytesIn(read)).toBe(bytesIn(whole));
}

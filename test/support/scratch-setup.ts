import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Holds the scratch folders of one test run, because vitest ends its workers before they can tidy up. */
export default function setup() {
  const folder = mkdtempSync(join(tmpdir(), 'crackle-tests-'));
  process.env.CRACKLE_TEST_SCRATCH = folder;
  // Gateways keep their histories there.
  process.env.XDG_DATA_HOME = folder;
  return () => rmSync(folder, { recursive: true, force: true });
}

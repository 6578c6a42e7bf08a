/** The peak memory of a run does not grow with the length of a continuous recording. It needs Linux. */

import { rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { BIN, crackle, scratchFolder } from '../../test/support/command-line.ts';
import { check, section } from '../lib/checks.ts';
import { costOf } from '../lib/usage.ts';

const MAX_GROWTH = 1.2;

async function peaksOn(seconds: number) {
  const folder = scratchFolder();
  const path = join(folder, 'recording.wav');
  await crackle('simulate', '--out', path, '--duration', seconds);
  const { peakMb: inspect } = await costOf(BIN, 'inspect', path);
  const { peakMb: run } = await costOf(BIN, 'run', '--input', path, '--out', join(folder, 'run'));
  const megabytes = Math.round(statSync(path).size / 1e6);
  rmSync(path);
  return { megabytes, inspect, run };
}

const [short, long] = [await peaksOn(50), await peaksOn(500)];

section(`Peak memory on simulated recordings of ${short.megabytes} and ${long.megabytes} MB`);
for (const command of ['inspect', 'run'] as const) {
  const measured = `${short[command].toFixed(0)} and ${long[command].toFixed(0)} MB`;
  check(`${command} grows by less than 20%`, long[command] < MAX_GROWTH * short[command], measured);
}

/** The peak memory of a run does not grow with the length of a continuous recording. */
import { execFileSync } from 'node:child_process';
import { rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { packageFile } from '../../src/package-files.ts';
import { scratchFolder } from '../../test/support/command-line.ts';
import { check, section } from '../lib/checks.ts';

const MAX_GROWTH = 1.2;
const PRINT_PEAK =
  'data:text/javascript,process.on("exit",()=>console.log("peak",process.resourceUsage().maxRSS))';

/** Runs the command line, and gives its peak resident memory in MB. */
function peakMb(...args: string[]): number {
  const command = ['--import', PRINT_PEAK, packageFile('dist/cli/main.js'), ...args];
  const output = execFileSync(process.execPath, command, {
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  return Number(/peak (\d+)\s*$/.exec(output)?.[1]) / 1000;
}

const scratch = scratchFolder();
const [short, long] = [50, 500].map((seconds) => {
  const path = join(scratch, `${seconds}.wav`);
  peakMb('simulate', '--out', path, '--duration', `${seconds}`);
  const inspect = peakMb('inspect', path);
  const run = peakMb('run', '--input', path, '--out', join(scratch, `run-${seconds}`));
  const megabytes = Math.round(statSync(path).size / 1e6);
  rmSync(path);
  return { megabytes, inspect, run };
});

section(`Peak memory on simulated recordings of ${short.megabytes} and ${long.megabytes} MB`);
for (const command of ['inspect', 'run'] as const) {
  const measured = `${short[command].toFixed(0)} and ${long[command].toFixed(0)} MB`;
  check(`${command} grows by less than 20%`, long[command] < MAX_GROWTH * short[command], measured);
}

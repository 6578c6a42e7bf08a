import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { BIN } from './command-line.ts';

const children = new Set<ChildProcess>();
process.once('exit', () => {
  for (const child of children) child.kill('SIGKILL');
});

/** Starts the built command line, and leaves it running until this process ends. */
export function startCrackle(...args) {
  return startProgram(process.execPath, [BIN, ...args]);
}

export function startProgram(program, args) {
  const child = spawn(program, args.map(String), { stdio: ['ignore', 'pipe', 'pipe'] });
  children.add(child);
  let output = '';
  for (const stream of [child.stdout, child.stderr])
    stream.on('data', (text) => {
      output += text;
    });
  /** The exit code, or the name of the signal that ended it. */
  const exited = once(child, 'close').then(([code, signal]) => {
    children.delete(child);
    return code ?? signal;
  });
  return {
    pid: child.pid,
    exited,
    output: () => output,
    signal: (name) => child.kill(name),
    stop(signal = 'SIGTERM') {
      child.kill(signal);
      return exited;
    },
    /** Waits until its output matches, and gives the match. */
    async says(pattern) {
      while (!pattern.test(output)) {
        if (!children.has(child))
          throw new Error(`${args.join(' ')} ended without saying ${pattern}:\n${output}`);
        await sleep(20);
      }
      return output.match(pattern);
    },
  };
}

/** The sum of the series whose name and labels start like this. */
export async function metricTotal(url, start) {
  const lines = (await (await fetch(`${url}/metrics`)).text()).split('\n');
  return lines
    .filter((line) => line.startsWith(start))
    .reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
}

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { BIN } from './command-line.ts';

/** Starts the built command line, and leaves it running. */
export function startCrackle(...args) {
  return startProgram(process.execPath, [BIN, ...args]);
}

export function startProgram(program, args) {
  const child = spawn(program, args.map(String), { stdio: ['ignore', 'pipe', 'pipe'] });
  let output = '';
  let running = true;
  for (const stream of [child.stdout, child.stderr])
    stream.on('data', (text) => {
      output += text;
    });
  /** The exit code, or the name of the signal that ended it. */
  const exited = once(child, 'close').then(([code, signal]) => {
    running = false;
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
        if (!running) throw new Error(`${args.join(' ')} ended without saying ${pattern}:\n${output}`);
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

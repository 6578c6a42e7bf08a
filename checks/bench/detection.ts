/** fft and detect on a simulated continuous signal with ten hits a second, on one core, against SciPy. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from '../../test/support/command-line.ts';
import { addHit, noise, quantised } from '../../test/support/continuous-signals.ts';
import { listen } from '../lib/listen.ts';
import { PythonPeer } from '../lib/python.ts';
import { cpuSeconds, pinToCores, race } from './lib/race.ts';
import { assertAgree, printTable } from './lib/table.ts';

const SAMPLES = 40_000_000;
const WINDOW_SAMPLES = 128;

pinToCores(1);
const signal = noise(SAMPLES);
for (let at = 5000; at < SAMPLES; at += 100_003) addHit(signal, at, 300);
const samples = quantised(signal);
const input = join(scratchFolder(), 'samples');
writeFileSync(input, samples);

const scipy = new PythonPeer('scipy_detect.py');
const scipyName = `SciPy float32, batches of ${await scipy.call('prepare', input)}`;
const timings = await race([
  { name: 'Crackle', run: () => cpuSeconds(() => listen({}, [samples])) },
  { name: scipyName, run: () => scipy.call('run') },
]);
const times = (await listen({}, [samples])).flatMap(({ kind, timeUs }) => (kind === 'event' ? [timeUs] : []));
assertAgree('SciPy', times, await scipy.call<number[]>('times'), (2 * WINDOW_SAMPLES) / SAMPLES);
scipy.close();
const title = 'Continuous signal to events, one core';
printTable({ title, work: SAMPLES / 1e6, unit: 'MS/s', targets: { [scipyName]: 2 } }, timings);

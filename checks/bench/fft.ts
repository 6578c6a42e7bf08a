/** Hann window, real FFT and magnitude of int16 samples, on one core, against SciPy and fft.js. */
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import FFT from 'fft.js';
import { float32Of } from '../../src/records/samples.ts';
import { Random } from '../../src/signal/random.ts';
import { type ShortTimeFft, shortTimeFft } from '../../src/signal/short-time-fft.ts';
import { scratchFolder } from '../../test/support/command-line.ts';
import { PythonPeer } from '../lib/python.ts';
import { type Contender, cpuSeconds, pinToCores, race } from './lib/race.ts';
import { assertAgree, printTable } from './lib/table.ts';

/** The detector's windows, then longer ones without overlap. */
const SHAPES = [
  { size: 256, hop: 128 },
  { size: 1024, hop: 1024 },
];
/** A second of one channel at 1 MS/s, transformed this many times in each run. */
const SAMPLES = 1_000_000;
const PASSES = 20;

pinToCores(1);
const random = new Random(1);
const samples = new Int16Array(SAMPLES).map(() => 3000 * random.normal());
const folder = scratchFolder();
const [input, output] = [join(folder, 'samples'), join(folder, 'magnitudes')];
writeFileSync(input, samples);
const scipy = new PythonPeer('scipy_fft.py');

for (const { size, hop } of SHAPES) {
  const fft = shortTimeFft(size);
  const ours = new Float32Array(fft.windowCount(SAMPLES, hop) * fft.bins);
  const fromFftJs = new Float32Array(ours.length);
  const scipyName = `SciPy float32, batches of ${await scipy.call('prepare', input, size, hop)}`;
  const timings = await race([
    inProcess('Crackle', () => fft.magnitude(samples, hop, ours)),
    { name: scipyName, run: () => scipy.call('run', PASSES) },
    inProcess('fft.js', () => fftJsMagnitudes(fft, hop, fromFftJs)),
  ]);
  await scipy.call('save', output);
  assertAgree('SciPy', ours, float32Of(readFileSync(output)), 1e-5);
  assertAgree('fft.js', ours, fromFftJs, 1e-5);
  const title = `Window, FFT and magnitude: ${size} samples, hop ${hop}, one core`;
  printTable({ title, work: (PASSES * SAMPLES) / 1e6, unit: 'MS/s', targets: { [scipyName]: 2 } }, timings);
}
scipy.close();

function inProcess(name: string, pass: () => void): Contender {
  return { name, run: () => cpuSeconds(() => Array.from({ length: PASSES }, pass)) };
}

function fftJsMagnitudes({ size, bins, taper }: ShortTimeFft, hop: number, into: Float32Array): void {
  const fft = new FFT(size);
  const window = new Float64Array(size);
  const spectrum = new Float64Array(2 * size);
  for (let row = 0, start = 0; row < into.length; row += bins, start += hop) {
    for (let i = 0; i < size; i++) window[i] = samples[start + i] * taper[i];
    fft.realTransform(spectrum, window);
    for (let k = 0; k < bins; k++) into[row + k] = Math.sqrt(spectrum[2 * k] ** 2 + spectrum[2 * k + 1] ** 2);
  }
}

/** The source on Vallen's steel plate, against SciPy's solution from the same arrivals and from the instrument's. */
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { type Coordinates, distance } from '../../src/models/source-position.ts';
import type { Location } from '../../src/records/generated.ts';
import { crackle, readJsonLines, scratchFolder } from '../../test/support/command-line.ts';
import { check, dataPath, figure, section } from '../lib/checks.ts';
import { PythonPeer } from '../lib/python.ts';

const recording = dataPath('vallen', 'steel-plate', 'sample.tradb');
const setup = readFileSync(recording.replace('.tradb', '.vaex'), 'utf8');
const positionsMetres: Record<string, Coordinates> = Object.fromEntries(
  Array.from(setup.matchAll(/<ChannelPos Chan="(\d+)" X="(.+?)" Y="(.+?)"/g), ([, name, x, y]) => [
    name,
    [+x, +y],
  ]),
);
const waveSpeedMps = 1000 * Number(/<Location [^>]*Velocity="(.+?)"/.exec(setup)?.[1]);
const scipy = new PythonPeer('scipy_locate.py');
const vallenae = new PythonPeer('vallenae_hits.py');

section(`Location on the steel plate, at ${waveSpeedMps} m/s`);
for (const arrival of ['onset', 'crossing']) {
  const locations = await locateBy(arrival);
  const [{ method, sensors, delaysUs, xMetres, yMetres, residualMetres }] = locations;
  const found: Coordinates = [xMetres ?? Number.NaN, yMetres ?? Number.NaN];
  const isOne = locations.length === 1 && method === 'planar' && sensors.length === 4;
  check(`${arrival}: one source from four hits`, isOne, `(${found.map((x) => x.toFixed(4)).join(', ')}) m`);
  figure(`${arrival}: residual`, millimetres(residualMetres ?? Number.NaN));
  await compare(`${arrival}: within 1 cm of SciPy on the same arrivals`, found, sensors, delaysUs);
  const hits = await vallenae.call<{ channel: number; time: number }[]>('instrument_hits', recording);
  await compare(
    `${arrival}: within 1 cm of SciPy on the instrument's arrivals`,
    found,
    hits.map(({ channel }) => String(channel)),
    hits.map(({ time }) => 1e6 * (time - hits[0].time)),
  );
}
scipy.close();
vallenae.close();

async function locateBy(arrival: string): Promise<Location[]> {
  const [topology, out] = [join(scratchFolder(), 'plate.yaml'), scratchFolder()];
  const locate = { positionsMetres, waveSpeedMps, arrival };
  writeFileSync(topology, stringify({ extends: 'composite', operators: { locate } }));
  await crackle('run', '--topology', topology, '--input', recording, '--out', out);
  return readJsonLines(join(out, 'locations.jsonl'));
}

async function compare(
  claim: string,
  found: Coordinates,
  sensors: string[],
  delaysUs: number[],
): Promise<void> {
  const points = sensors.map((sensor) => positionsMetres[sensor]);
  const apart = distance(found, await scipy.call<Coordinates>('locate', points, delaysUs, waveSpeedMps));
  check(claim, apart <= 0.01, millimetres(apart));
}

function millimetres(metres: number): string {
  return `${(1000 * metres).toFixed(3)} mm`;
}

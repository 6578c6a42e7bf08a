/** Reading simulated hits from a .tradb and measuring them, on one core, against vallenae. */
import { join } from 'node:path';
import { readEvents } from '../../src/feeds/read-events.ts';
import type { AeEvent } from '../../src/records/generated.ts';
import { scratchFolder } from '../../test/support/command-line.ts';
import { PythonPeer } from '../lib/python.ts';
import { cpuSeconds, pinToCores, race } from './lib/race.ts';
import { assertAgree, printTable } from './lib/table.ts';

/** The smaller file takes a fraction of a second, much of which is V8 compiling. */
const FILES = [4000, 20_000].flatMap((hits) => ['FLAC', 'raw'].map((format) => ({ hits, format })));
const HDT_US = 250;
/** By a feature's column in the peer's results. */
const COMPARED: [name: keyof AeEvent, column: number, scale: number, tolerance: number][] = [
  ['amplitudeDb', 0, 1, 1e-6],
  ['energyEu', 1, 1, 1e-5],
  ['signalStrengthNvs', 2, 1, 1e-5],
  ['counts', 3, 1, 0],
  ['riseTimeUs', 4, 1e6, 1e-6],
  ['durationUs', 5, 1e6, 1e-6],
  ['peakFrequencyHz', 7, 1, 0.01],
];

pinToCores(1);
const vallenae = new PythonPeer('vallenae_hits.py');
for (const { hits, format } of FILES) {
  const path = join(scratchFolder(), 'hits.tradb');
  await vallenae.call('simulate', path, hits, format === 'FLAC');
  const timings = await race([
    { name: 'Crackle', run: () => cpuSeconds(() => measure(path)) },
    { name: 'vallenae', run: () => vallenae.call('run', path, HDT_US, true) },
    { name: 'vallenae without onset and spectrum', run: () => vallenae.call('run', path, HDT_US, false) },
  ]);
  const [ours, theirs] = [
    await measure(path),
    await vallenae.call<number[][]>('measure_all', path, HDT_US, true),
  ];
  for (const [i, [name, column, scale, tolerance]] of COMPARED.entries()) {
    const expected = theirs.map((hit) => scale * hit[column]);
    assertAgree(
      `vallenae's ${name}`,
      ours.map((hit) => hit[i]),
      expected,
      tolerance,
    );
  }
  const title = `Features of ${hits} triggered hits from a ${format} .tradb, one core`;
  printTable({ title, work: hits, unit: 'hits/s', targets: { vallenae: 3 } }, timings);
}
vallenae.close();

async function measure(path: string): Promise<number[][]> {
  const hits: number[][] = [];
  for await (const event of readEvents([path])) hits.push(COMPARED.map(([name]) => Number(event[name])));
  return hits;
}

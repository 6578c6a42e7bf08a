/** Each reader against the format's usual Python library, from a file in the page cache to its last sample. */
import { rmSync } from 'node:fs';
import { openInputs } from '../../src/daq/inputs.ts';
import { sampleCount } from '../../src/records/samples.ts';
import { silent } from '../../src/reporter.ts';
import { scratchFolder } from '../../test/support/command-line.ts';
import { PythonPeer } from '../lib/python.ts';
import { cpuSeconds, race } from './lib/race.ts';
import { printTable } from './lib/table.ts';

type Sample = [title: string, peer: string, reader: string, path: string, settings: object, samples: number];

async function read(path: string, expected: number): Promise<void> {
  let samples = 0;
  for (const source of await openInputs([path], { sampleRateHz: 1e6 }, silent)) {
    for await (const record of source.records())
      if (record.kind === 'waveform') samples += sampleCount(record.signal);
  }
  if (samples !== expected) throw new Error(`${path} gave ${samples} of its ${expected} samples.`);
}

const python = new PythonPeer('reference_readers.py');
for (const size of [2 ** 20, 2 ** 24]) {
  const folder = scratchFolder();
  for (const [title, peer, reader, path, settings, samples] of await python.call<Sample[]>(
    'write_for_timing',
    folder,
    size,
  )) {
    const contenders = [
      { name: 'Crackle', run: () => cpuSeconds(() => read(path, samples)) },
      { name: peer, run: () => python.call<number>('time_reading', reader, path, settings) },
    ];
    const job = {
      title: `${title}: ${samples.toLocaleString('en')} simulated samples`,
      work: samples / 1e6,
      unit: 'MS/CPU-s',
      targets: {},
    };
    printTable(job, await race(contenders, 3));
  }
  rmSync(folder, { recursive: true });
}
python.close();

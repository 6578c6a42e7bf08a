/** Every recording opens, and its samples are those that the format's usual Python library reads. */
import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { type InputOptions, openInputs } from '../../src/daq/inputs.ts';
import { messageOf } from '../../src/errors.ts';
import type { Waveform } from '../../src/records/generated.ts';
import { sampleCount, samplesOf } from '../../src/records/samples.ts';
import { silent } from '../../src/reporter.ts';
import { scratchFolder } from '../../test/support/command-line.ts';
import { check, dataFiles, dataPath, section } from '../lib/checks.ts';
import { PythonPeer } from '../lib/python.ts';

interface Reference {
  path: string;
  options?: InputOptions;
  /** A file of float64 volts, and the lengths of each channel's records in it. */
  expected: string;
  lengths: number[][];
}

/** The rounding of float32, as a share of the channel's peak. */
const TOLERANCE = 2e-7;

const python = new PythonPeer('reference_readers.py');
const scratch = scratchFolder();

async function channelsOf(path: string, options: InputOptions): Promise<Waveform[][]> {
  const [source] = await openInputs([path], options, silent);
  const bySensor = new Map<string, Waveform[]>();
  const channels: Waveform[][] = [];
  for await (const record of source.records()) {
    const waveforms = bySensor.get(record.sensor) ?? [];
    bySensor.set(record.sensor, waveforms);
    if (record.kind === 'waveform') waveforms.push(record);
    if (record.kind === 'end') channels.push(waveforms);
  }
  return channels;
}

/** The number of samples, all of which agree. `gainDb` is what Crackle removes and the peer does not. */
async function compare({ path, options = {}, expected, lengths }: Reference, gainDb = 0): Promise<number> {
  const theirs = new Float64Array(new Uint8Array(readFileSync(expected)).buffer);
  const channels = await channelsOf(path, options);
  if (channels.length !== lengths.length)
    throw new Error(`${channels.length} channels, not ${lengths.length}`);
  let at = 0;
  for (const [i, waveforms] of channels.entries()) {
    const total = lengths[i].reduce((sum, length) => sum + length, 0);
    const records = waveforms.flatMap(({ trigger }) =>
      trigger?.partOffset === 0 ? [trigger.totalSamples] : [],
    );
    const ours = waveforms.reduce((sum, { signal }) => sum + sampleCount(signal), 0);
    if (ours !== total || (records.length > 0 && `${records}` !== `${lengths[i]}`)) {
      throw new Error(
        `channel ${i + 1} has ${ours} samples in ${records.length} records, not ${total} in ${lengths[i].length}`,
      );
    }
    const peak = theirs.subarray(at, at + total).reduce((most, volts) => Math.max(most, Math.abs(volts)), 0);
    for (const { signal } of waveforms) {
      const scale = signal.voltsPerCount * 10 ** (gainDb / 20);
      for (const count of samplesOf(signal)) {
        if (!(Math.abs(count * scale - theirs[at++]) <= TOLERANCE * peak)) {
          throw new Error(`channel ${i + 1} has ${count * scale} for ${theirs[at - 1]}`);
        }
      }
    }
  }
  return at;
}

async function checkAll<Case extends { path: string }>(
  claim: string,
  cases: Case[],
  one: (item: Case) => Promise<number>,
): Promise<void> {
  let samples = 0;
  const misses: string[] = [];
  for (const item of cases) {
    await one(item).then(
      (count) => (samples += count),
      (error) => misses.push(`${basename(item.path)}: ${messageOf(error)}`),
    );
  }
  const agreed = `${cases.length - misses.length} of ${cases.length} recordings, ${samples.toLocaleString('en')} samples`;
  check(claim, cases.length > 0 && misses.length === 0, [agreed, ...misses].join('\n          '));
}

interface Case {
  path: string;
  options?: InputOptions;
  settings?: object;
  gainDb?: number;
}

function against(claim: string, reader: string, cases: (Case | string)[]): Promise<void> {
  const all = cases.map((item): Case => (typeof item === 'string' ? { path: item } : item));
  return checkAll(claim, all, async ({ path, options, settings = {}, gainDb }) => {
    const expected = join(scratch, 'expected.f64');
    return compare(
      { path, options, expected, lengths: await python.call('read', expected, reader, path, settings) },
      gainDb,
    );
  });
}

section('Real recordings, sample by sample');
const tradb = ['pla', 'vallen/steel-plate', 'vallen/bearing'].flatMap((set) => dataFiles(set, '.tradb'));
await against('Vallen equals vallenae', 'vallen', tradb);
await against('Mistras equals MistrasDTA, which leaves the preamplifier gain in', 'mistras', [
  { path: dataPath('mistras', '210527-CH1-15.DTA'), gainDb: 60 },
]);
await against('So does a continuation file', 'mistras_without_hits', [
  { path: dataPath('mistras', '260114-4ch-1para__2.DTA'), gainDb: 26 },
]);
await against('AEwin text equals NumPy', 'aewin', [
  dataPath('aewin-text', 'plate'),
  { path: dataPath('aewin-text', 'EXP2009'), options: { sampleRateHz: 5e6 } },
]);
await against('TDMS equals npTDMS', 'tdms', dataFiles('tdms', '.tdms'));
await against("TDMS equals npTDMS on that library's own samples", 'tdms', await python.call('shipped_tdms'));
// SciPy reads no µ-law, which libsndfile checks below.
await against(
  'WAV equals SciPy',
  'wav',
  dataFiles('wav', '.wav').filter((path) => !path.includes('ulaw')),
);
await against('The array layout equals NumPy', 'npz', [
  ...dataFiles('cfrp', '.npz'),
  ...dataFiles('plate-depth', '.npz'),
]);
await against('Oscilloscope text equals pandas', 'text', [
  { path: dataPath('scope', 'TEK0000.CSV'), settings: { columns: [4] } },
  { path: dataPath('scope', 'Wellenform.csv'), settings: { skip: 3, columns: [1] } },
  { path: dataPath('scope', 'PicoScopeData.txt'), settings: { skip: 3, separator: '\t', columns: [1, 2] } },
]);

section('Files written by vallenae, libFLAC, NumPy, SciPy, hdf5storage, h5py, npTDMS, libsndfile and pandas');
await checkAll('What was written is read', await python.call<Reference[]>('write_variants', scratch), (one) =>
  compare(one),
);
python.close();

section('The whole data folder');
const passedOver: string[] = [];
const reporter = {
  ...silent,
  warn: (message: string) => message.startsWith('passed over') && passedOver.push(message),
};
const sources = await openInputs([dataPath()], { sampleRateHz: 5e6 }, reporter);
let whole = 0;
for (const source of sources) {
  let waveforms = 0;
  for await (const record of source.records()) if (record.kind === 'waveform') waveforms++;
  if (waveforms > 0) whole++;
}
check('Every recording is read to its end', whole === sources.length, `${whole} of ${sources.length}`);
for (const message of passedOver) console.log(`        ${message}`);

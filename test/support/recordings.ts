/** Small recordings on disk, and ways to read them back. */
import { type InputOptions, openInputs, type Source } from '../../src/daq/inputs.ts';
import { npyOf, writeNpz } from '../../src/daq/writers/npz.ts';
import { writeWav } from '../../src/daq/writers/wav.ts';
import type { Waveform } from '../../src/records/generated.ts';
import { type Samples, samplesOf } from '../../src/records/samples.ts';
import { isData, type Stream } from '../../src/records/stream.ts';
import { silent } from '../../src/reporter.ts';

type Columns = Record<string, number | number[] | string[]>;

/** A list of arrays is saved as triggered records, one array as a continuous signal. */
export async function saveNpz(
  path: string,
  waveforms: Samples | Samples[],
  columns: Columns = { sample_rate_hz: 1e6 },
) {
  const pieces = Array.isArray(waveforms) ? waveforms : [waveforms];
  const shape = Array.isArray(waveforms) ? [pieces.length, pieces[0].length] : [waveforms.length];
  await writeNpz(path, {
    waveforms: { descr: pieces[0] instanceof Int16Array ? '<i2' : '<f4', shape, pieces },
    ...Object.fromEntries(Object.entries(columns).map(([name, values]) => [name, npyOf(values)])),
  });
  return path;
}

export async function saveWav(path: string, channels: Samples[], sampleRateHz = 1e6, voltsPerCount?: number) {
  const format = channels[0] instanceof Int16Array ? 'int16' : 'float32';
  const layout = { channels: channels.length, frames: channels[0].length, sampleRateHz, voltsPerCount };
  await writeWav(path, { ...layout, format }, [channels]);
  return path;
}

export async function recordsIn(...sources: Source[]) {
  const records: Stream<Waveform>[] = [];
  for (const source of sources) for await (const record of source.records()) records.push(record);
  return records;
}

export async function readInput(path: string, options: InputOptions = {}) {
  const warnings: string[] = [];
  const sources = await openInputs([path], options, { ...silent, warn: (message) => warnings.push(message) });
  const records = await recordsIn(...sources);
  return { sources, records, waveforms: records.filter(isData), warnings };
}

/** All samples of a sensor, end to end. */
export function countsOf(waveforms: Waveform[], sensor = '1') {
  return waveforms.filter((one) => one.sensor === sensor).flatMap(({ signal }) => [...samplesOf(signal)]);
}

export function voltsOf(waveforms: Waveform[], sensor = '1') {
  return waveforms
    .filter((one) => one.sensor === sensor)
    .flatMap(({ signal }) => Array.from(samplesOf(signal), (count) => count * signal.voltsPerCount));
}

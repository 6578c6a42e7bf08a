import { extname } from 'node:path';
import type { Source } from '../daq/inputs.ts';
import {
  type Coupon,
  type CouponOptions,
  type CouponTruth,
  HIT_SAMPLES,
  PRETRIGGER_SAMPLES,
  simulateCoupon,
} from '../daq/simulator/coupon.ts';
import { SCALE } from '../daq/simulator/sensor.ts';
import { npyOf, writeNpz } from '../daq/writers/npz.ts';
import { writeWav } from '../daq/writers/wav.ts';
import { CrackleError } from '../errors.ts';
import type { Waveform } from '../records/generated.ts';
import { type Samples, samplesOf } from '../records/samples.ts';
import { isData } from '../records/stream.ts';
import type { Reporter } from '../reporter.ts';
import { writeWhole } from '../storage/whole-output.ts';

interface SimulateOptions extends Omit<CouponOptions, 'asset' | 'startUs' | 'pauses' | 'chunkSamples'> {
  /** A .wav file for the continuous signal, or an .npz file for labelled hits. */
  out: string;
  force?: boolean;
}

export async function simulate(
  { out, force, ...options }: SimulateOptions,
  reporter: Reporter,
): Promise<CouponTruth> {
  const extension = extname(out).toLowerCase();
  if (extension !== '.wav' && extension !== '.npz') {
    throw new CrackleError(
      'usage',
      `${out} must end in .wav (the continuous signal) or .npz (labelled hits).`,
    );
  }
  // A WAV file cannot hold a pause, and a pause is never written as zeros.
  const coupon = simulateCoupon({ ...options, pauses: false });
  const write = extension === '.wav' ? writeSignal : writeHits;
  await writeWhole(out, { force }, (draft) => write(draft, coupon, reporter));
  return coupon.truth;
}

function writeSignal(path: string, { source, truth }: Coupon, reporter: Reporter): Promise<void> {
  const channels = truth.sensors.length;
  async function* pieces(): AsyncGenerator<Samples[]> {
    const piece: Samples[] = [];
    for await (const { signal } of waveformsOf(source, reporter)) {
      if (piece.push(samplesOf(signal)) === channels) yield piece.splice(0);
    }
  }
  return writeWav(
    path,
    { ...SCALE, format: 'int16', channels, frames: source.sizeBytes / 2 / channels },
    pieces(),
  );
}

function writeHits(path: string, { labelledHits, truth }: Coupon, reporter: Reporter): Promise<void> {
  const count = truth.hits.length;
  if (count === 0) throw new CrackleError('usage', 'The coupon gave no hit. Raise --duration or --hit-rate.');
  const timeS = new Float64Array(count);
  const load = new Float64Array(count);
  let row = 0;
  async function* rows(): AsyncGenerator<Buffer> {
    for await (const waveform of waveformsOf(labelledHits, reporter)) {
      timeS[row] = waveform.timeUs / 1e6;
      load[row++] = waveform.load ?? Number.NaN;
      yield waveform.signal.samples;
    }
  }
  // The arrays are written in this order, so times and loads are filled in before their turn.
  return writeNpz(path, {
    waveforms: { descr: '<i2', shape: [count, HIT_SAMPLES], pieces: rows() },
    time_s: { descr: '<f8', shape: [count], pieces: [timeS] },
    load: { descr: '<f8', shape: [count], pieces: [load] },
    label: npyOf(truth.hits.map(({ label }) => label)),
    sample_rate_hz: npyOf(SCALE.sampleRateHz),
    volts_per_count: npyOf(SCALE.voltsPerCount),
    pretrigger_samples: npyOf(PRETRIGGER_SAMPLES),
  });
}

async function* waveformsOf(source: Source, reporter: Reporter): AsyncGenerator<Waveform> {
  const bar = reporter.progress('Simulating', source.sizeBytes);
  try {
    let doneBytes = 0;
    for await (const record of source.records()) {
      if (!isData(record)) continue;
      doneBytes += record.signal.samples.length;
      bar.update(doneBytes);
      yield record;
    }
  } finally {
    bar.stop();
  }
}

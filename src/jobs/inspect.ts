import { type InputOptions, openInputs, type Source } from '../daq/inputs.ts';
import { withProgress } from '../feeds/file-progress.ts';
import type { Waveform } from '../records/generated.ts';
import { type Samples, samplesOf } from '../records/samples.ts';
import { sensorKey } from '../records/stream.ts';
import type { Reporter } from '../reporter.ts';

export interface ChannelSummary {
  name: string;
  asset: string;
  path: string;
  runId: string;
  mode: 'triggered' | 'continuous';
  /** Of the first record. */
  sampleRateHz: number;
  /** Triggered records, or unbroken stretches of a continuous signal. */
  records: number;
  samples: number;
  minVolts: number;
  maxVolts: number;
  calibrated: boolean;
  /** The first and the last trigger, or the two ends of a continuous signal. */
  fromUs: number;
  untilUs: number;
  gaps: number;
  load: { min: number; max: number } | null;
  /** Records per label. */
  labels: Record<string, number>;
}

interface Inspection {
  channels: ChannelSummary[];
}

/** Reads every sample of the inputs, exactly as the other commands do. */
export async function inspect(
  inputs: readonly string[],
  options: InputOptions,
  reporter: Reporter,
): Promise<Inspection> {
  const channels: ChannelSummary[] = [];
  const sources = await openInputs(inputs, options, reporter);
  for (const [source, advance] of withProgress('Reading', sources, reporter)) {
    channels.push(...(await summarise(source, advance)));
  }
  return { channels };
}

async function summarise(source: Source, onRead: (sampleBytes: number) => void): Promise<ChannelSummary[]> {
  const statsBySensor = new Map<string, ChannelStats>();
  const gaps = new Map<string, number>();
  const channels: ChannelSummary[] = [];
  for await (const record of source.records()) {
    const sensor = sensorKey(record);
    if (record.kind === 'waveform') {
      const stats = statsBySensor.get(sensor) ?? new ChannelStats(source.path, record);
      statsBySensor.set(sensor, stats.add(record));
      onRead(record.signal.samples.length);
    } else if (record.kind === 'gap') {
      gaps.set(sensor, (gaps.get(sensor) ?? 0) + 1);
    } else if (record.kind === 'end') {
      // Runs end in the file's order of channels, whichever was heard first.
      const summary = statsBySensor.get(sensor)?.summary;
      if (summary) channels.push({ ...summary, gaps: gaps.get(sensor) ?? 0 });
    }
  }
  return channels;
}

class ChannelStats {
  readonly summary: ChannelSummary;
  #nextIndex = -1;
  #label: string | null = null;

  constructor(path: string, { asset, sensor, runId, timeUs, trigger, signal }: Waveform) {
    this.summary = {
      name: sensor,
      asset,
      path,
      runId,
      mode: trigger ? 'triggered' : 'continuous',
      sampleRateHz: signal.sampleRateHz,
      records: 0,
      samples: 0,
      minVolts: Number.POSITIVE_INFINITY,
      maxVolts: Number.NEGATIVE_INFINITY,
      calibrated: true,
      fromUs: timeUs,
      untilUs: timeUs,
      gaps: 0,
      load: null,
      labels: Object.create(null),
    };
  }

  add({ signal, trigger, timeUs, firstSampleIndex, load, label }: Waveform): this {
    const { summary } = this;
    const samples = samplesOf(signal);
    const begins = trigger ? trigger.partOffset === 0 : firstSampleIndex !== this.#nextIndex;
    if (begins) summary.records++;
    if (label !== null && (begins || label !== this.#label))
      summary.labels[label] = (summary.labels[label] ?? 0) + 1;
    this.#nextIndex = firstSampleIndex + samples.length;
    this.#label = label;
    const [min, max] = rangeOf(samples);
    summary.samples += samples.length;
    summary.minVolts = Math.min(summary.minVolts, min * signal.voltsPerCount);
    summary.maxVolts = Math.max(summary.maxVolts, max * signal.voltsPerCount);
    summary.calibrated &&= signal.calibrated;
    summary.untilUs = timeUs + (trigger ? 0 : Math.round((samples.length * 1e6) / signal.sampleRateHz));
    if (load !== null) {
      summary.load = {
        min: Math.min(load, summary.load?.min ?? load),
        max: Math.max(load, summary.load?.max ?? load),
      };
    }
    return this;
  }
}

function rangeOf(samples: Samples): [min: number, max: number] {
  let min = samples[0];
  let max = min;
  for (let i = 1; i < samples.length; i++) {
    const sample = samples[i];
    if (sample < min) min = sample;
    if (sample > max) max = sample;
  }
  return [min, max];
}

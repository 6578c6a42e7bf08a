import { CrackleError } from '../../errors.ts';
import type { Waveform } from '../../records/generated.ts';
import { sampleCount, samplesOf } from '../../records/samples.ts';
import { MAX_CHUNK_BYTES } from '../../records/stream.ts';

const MIN_RATE_HZ = 1;
const MAX_RATE_HZ = 1e11;
/** A whole triggered record goes into one event, and that into one Kafka message. */
const MAX_RECORD_BYTES = 12 * 2 ** 20;
/** Beyond this a window's power would overflow a float. */
const MAX_FLOAT_SAMPLE = 1e14;

/** The reason to refuse a chunk, if no DAQ can have meant it. */
export function chunkError(chunk: Waveform): CrackleError | null {
  const fault = signalFault(chunk) ?? placeFault(chunk);
  if (fault === null) return null;
  const { asset, sensor, firstSampleIndex } = chunk;
  return new CrackleError(
    'record',
    `The chunk of ${asset}, sensor ${sensor}, at sample ${firstSampleIndex} ${fault}. Check its source.`,
  );
}

function signalFault({ signal }: Waveform): string | null {
  const { sampleRateHz, voltsPerCount, format, samples } = signal;
  if (!(sampleRateHz >= MIN_RATE_HZ && sampleRateHz <= MAX_RATE_HZ)) {
    return `has a sample rate of ${sampleRateHz} Hz, outside 1 Hz to 100 GHz`;
  }
  if (!(Math.abs(voltsPerCount) >= 1e-20 && Math.abs(voltsPerCount) <= 1e9)) {
    return `has a scale of ${voltsPerCount} volts per count`;
  }
  if (samples.length > MAX_CHUNK_BYTES) {
    return `holds ${samples.length} bytes, over the limit of ${MAX_CHUNK_BYTES}`;
  }
  if (!Number.isInteger(sampleCount(signal))) {
    return `holds ${samples.length} bytes, which is no whole number of ${format} samples`;
  }
  if (format === 'int16') return null;
  const floats = samplesOf(signal);
  for (let i = 0; i < floats.length; i++) {
    if (!(Math.abs(floats[i]) <= MAX_FLOAT_SAMPLE)) return `holds the value ${floats[i]} at offset ${i}`;
  }
  return null;
}

function placeFault({ firstSampleIndex, signal, trigger }: Waveform): string | null {
  if (firstSampleIndex < 0) return 'has a negative index';
  if (trigger === null) return null;
  const { partOffset, totalSamples } = trigger;
  const limit = MAX_RECORD_BYTES / (signal.format === 'int16' ? 2 : 4);
  if (totalSamples > limit) {
    return `is part of a triggered record of ${totalSamples} samples, over the limit of ${limit}`;
  }
  if (partOffset < 0 || partOffset + sampleCount(signal) > totalSamples) {
    return `starts at ${partOffset} in a triggered record of ${totalSamples} samples, and does not fit in it`;
  }
  return null;
}

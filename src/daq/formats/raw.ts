/** Bare interleaved samples, which the options describe. */
import { stat } from 'node:fs/promises';
import type { Reporter } from '../../reporter.ts';
import { bytesAt } from '../file-window.ts';
import { type FrameLayout, framesInFile, MAX_CHANNELS } from '../frames.ts';
import { decodeNumbers, type NumberType, toSamples } from '../number-types.ts';
import { badInput, type InputOptions, NotARecording, type OpenRecording } from '../recording.ts';
import { NO_RATE, scaleOf } from '../scale.ts';

const PROBE_BYTES = 4096;

export const open: OpenRecording = async (path, options, reporter) => {
  if (options.sampleRateHz === undefined) throw new NotARecording(`as raw binary, ${NO_RATE}`);
  const start = options.headerBytes ?? 0;
  if (!options.sampleFormat) {
    if (looksLikeFloats(bytesAt(path, start, PROBE_BYTES))) {
      throw badInput('its bytes look like floating-point numbers. Say what they are with --sample-format.');
    }
    reporter.warn('it is read as int16. Confirm or change that with --sample-format.');
  }
  return framesInFile(path, start, (await stat(path)).size - start, rawLayout(options, reporter), reporter);
};

/** One channel of little-endian int16, unless the options say otherwise. Unsigned samples are offset binary. */
export function rawLayout(options: InputOptions, reporter: Reporter): FrameLayout {
  const { sampleFormat = 'int16', channels = 1, bigEndian = false } = options;
  if (!(channels >= 1 && channels <= MAX_CHANNELS))
    throw badInput(`--channels must be from 1 to ${MAX_CHANNELS}.`);
  const kind = sampleFormat.replace(/\d+/, '') as NumberType['kind'];
  const bytes = Number(sampleFormat.replace(kind, '')) / 8;
  const half = 2 ** (8 * bytes - 1);
  const stated = kind === 'float' ? {} : { nominalVoltsPerCount: 1 / half, fullScaleCounts: half };
  return {
    channels,
    sampleBytes: bytes,
    scale: scaleOf(stated, options, reporter),
    decode(piece) {
      const numbers = decodeNumbers(piece, { kind, bytes, bigEndian });
      if (kind !== 'uint') return toSamples(numbers);
      const samples = new Int16Array(numbers.length);
      for (let i = 0; i < samples.length; i++) samples[i] = numbers[i] - half;
      return samples;
    },
  };
}

/** Integers that are read as floats come out as NaN, or spread over every exponent. */
function looksLikeFloats(probe: Buffer): boolean {
  return [4, 8].some((bytes) => {
    const sizes = Array.from(decodeNumbers(probe, { kind: 'float', bytes, bigEndian: false }), Math.abs);
    const nonZero = sizes.filter((size) => size !== 0);
    return nonZero.length >= 16 && nonZero.every((size) => size > 1e-20 && size < 1e9);
  });
}

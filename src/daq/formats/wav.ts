import type { Samples } from '../../records/samples.ts';
import { withWindow } from '../file-window.ts';
import { framesInFile, MAX_CHANNELS } from '../frames.ts';
import { decodeNumbers, toSamples } from '../number-types.ts';
import { badInput, type OpenRecording } from '../recording.ts';
import { scaleOf } from '../scale.ts';
import { readWavHeader, type WavHeader } from './wav-header.ts';

const PCM = 1;
const FLOAT = 3;
const A_LAW = 6;
const MU_LAW = 7;

export const open: OpenRecording = async (path, options, reporter) => {
  const header = withWindow(path, (file) => readWavHeader(file, reporter));
  const { channels, frameBytes, bitsPerSample, dataStart, dataBytes } = header;
  const sampleBytes = frameBytes / channels;
  const bitsFit = bitsPerSample > 0 && bitsPerSample <= 8 * sampleBytes;
  if (!(Number.isInteger(sampleBytes) && sampleBytes <= 8 && bitsFit && channels <= MAX_CHANNELS)) {
    throw badInput(
      `its header is damaged, or past the limit of ${MAX_CHANNELS} channels: ${channels} channels of ${bitsPerSample} bits in frames of ${frameBytes} bytes.`,
    );
  }
  const { decode, fullScaleCounts } = codingOf(header, sampleBytes);
  const scale = scaleOf(
    {
      sampleRateHz: header.sampleRateHz || undefined,
      voltsPerCount: header.voltsPerCount,
      nominalVoltsPerCount: fullScaleCounts && 1 / fullScaleCounts,
      fullScaleCounts,
    },
    options,
    reporter,
  );
  return framesInFile(path, dataStart, dataBytes, { channels, sampleBytes, decode, scale }, reporter);
};

interface Coding {
  decode(bytes: Buffer): Samples;
  fullScaleCounts?: number;
}

function codingOf({ formatTag, bigEndian }: WavHeader, bytes: number): Coding {
  const plain = (kind: 'int' | 'float') => (piece: Buffer) =>
    toSamples(decodeNumbers(piece, { kind, bytes, bigEndian }));
  if (formatTag === FLOAT && (bytes === 4 || bytes === 8)) return { decode: plain('float') };
  if (formatTag === PCM && bytes > 1) return { decode: plain('int'), fullScaleCounts: 2 ** (8 * bytes - 1) };
  if (formatTag === PCM) return byTable((code) => code - 128, 128);
  if (formatTag === A_LAW && bytes === 1) return byTable(expandALaw, 32768);
  if (formatTag === MU_LAW && bytes === 1) return byTable(expandMuLaw, 32768);
  throw badInput(
    `its samples have the coding 0x${formatTag.toString(16)} in ${bytes} bytes. Save it as PCM or float.`,
  );
}

function byTable(sampleOf: (code: number) => number, fullScaleCounts: number): Coding {
  const table = Int16Array.from({ length: 256 }, (_, code) => sampleOf(code));
  return {
    fullScaleCounts,
    decode(bytes) {
      const samples = new Int16Array(bytes.length);
      for (let i = 0; i < bytes.length; i++) samples[i] = table[bytes[i]];
      return samples;
    },
  };
}

/** ITU-T G.711: a sign, a segment of three bits and a step of four, with the even bits inverted. */
function expandALaw(code: number): number {
  const bits = code ^ 0x55;
  const segment = (bits >> 4) & 7;
  const step = ((bits & 15) << 4) + 8;
  return (bits & 128 ? 1 : -1) * (segment ? (step + 256) << (segment - 1) : step);
}

/** ITU-T G.711: the same fields, with all bits inverted and a bias of 132. */
function expandMuLaw(code: number): number {
  const bits = ~code;
  return (bits & 128 ? -1 : 1) * (((((bits & 15) << 3) + 132) << ((bits >> 4) & 7)) - 132);
}

/** Interleaved frames, a sample of each channel in turn: the body of a WAV file or of a raw stream. */
import type { Samples } from '../records/samples.ts';
import { MAX_CHUNK_BYTES } from '../records/stream.ts';
import type { Reporter } from '../reporter.ts';
import { roomForFrames, splitChannels } from '../signal/split-channels.ts';
import { FileWindow } from './file-window.ts';
import { type Block, badInput, type Recording, type Scale } from './recording.ts';

export interface FrameLayout {
  channels: number;
  sampleBytes: number;
  scale: Scale;
  decode(bytes: Buffer): Samples;
}

export const MAX_CHANNELS = 4096;
const MAX_PIECE_SAMPLES = 1 << 21;

export function numberedSensors(count: number): string[] {
  return Array.from({ length: count }, (_, channel) => `${channel + 1}`);
}

/** How many frames to read at a time: a full chunk of each channel, unless there are very many channels. */
export function framesPerPiece(channels: number, sampleBytes: number): number {
  return Math.min(MAX_CHUNK_BYTES / (sampleBytes > 2 ? 4 : 2), Math.ceil(MAX_PIECE_SAMPLES / channels));
}

export function blocksOfFrames(
  frames: Samples,
  firstFrame: number,
  sensors: readonly string[],
  scale: Scale,
): Block[] {
  const offsetUs = (firstFrame * 1e6) / scale.sampleRateHz;
  return splitChannels(frames, sensors.length).map((samples, i) => ({
    sensor: sensors[i],
    scale,
    offsetUs,
    samples,
  }));
}

/** The whole frames in a stretch of a file. */
export function framesInFile(
  path: string,
  start: number,
  bytes: number,
  { channels, sampleBytes, scale, decode }: FrameLayout,
  reporter: Reporter,
): Recording {
  const frameBytes = channels * sampleBytes;
  const frames = Math.floor(bytes / frameBytes);
  if (frames <= 0) throw badInput('it holds no samples.');
  if (bytes % frameBytes > 0) reporter.warn(`it ends inside a frame, after ${frames} whole ones.`);
  const sensors = numberedSensors(channels);
  const step = framesPerPiece(channels, sampleBytes);
  return {
    sensors,
    startUs: 0,
    async *blocks() {
      const file = new FileWindow(path);
      try {
        for (let first = 0; first < frames; first += step) {
          const piece = roomForFrames(Math.min(step, frames - first), frameBytes);
          file.readInto(piece, start + first * frameBytes);
          yield* blocksOfFrames(decode(piece), first, sensors, scale);
        }
      } finally {
        file.close();
      }
    },
  };
}

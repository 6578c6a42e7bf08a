/** Interleaved frames, a sample of each channel in turn: the body of a WAV file or of a raw stream. */
import { open } from 'node:fs/promises';
import type { Samples } from '../records/samples.ts';
import { MAX_CHUNK_BYTES } from '../records/stream.ts';
import type { Reporter } from '../reporter.ts';
import { splitChannels } from '../signal/split-channels.ts';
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
      const file = await open(path);
      // Blocks are copies, so one buffer serves every read. New ones would keep the garbage collector busy.
      const buffer = Buffer.allocUnsafeSlow(Math.min(step, frames) * frameBytes);
      const bytesFrom = (first: number): number => Math.min(step, frames - first) * frameBytes;
      const read = (first: number): Promise<{ bytesRead: number }> => {
        const reading = file.read(buffer, 0, bytesFrom(first), start + first * frameBytes);
        // A failure is thrown when the read is awaited.
        reading.catch(() => {});
        return reading;
      };
      try {
        for (let first = 0, reading = read(0); first < frames; first += step) {
          const { bytesRead } = await reading;
          if (bytesRead < bytesFrom(first))
            throw badInput(`it shrank while it was read, near frame ${first}.`);
          const blocks = blocksOfFrames(decode(buffer.subarray(0, bytesRead)), first, sensors, scale);
          if (first + step < frames) reading = read(first + step);
          yield* blocks;
        }
      } finally {
        await file.close();
      }
    },
  };
}

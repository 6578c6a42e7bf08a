/** Interleaved frames, a sample of each channel in turn: the body of a WAV file or of a raw stream. */
import type { Samples } from '../records/samples.ts';
import { MAX_CHUNK_BYTES } from '../records/stream.ts';
import { everyNth } from './number-types.ts';
import type { Block, Scale } from './recording.ts';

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
  return sensors.map((sensor, channel) => ({
    sensor,
    scale,
    offsetUs,
    samples: everyNth(frames, channel, sensors.length),
  }));
}

import { bytesOf, type Samples } from '../records/samples.ts';
import { joinSamples } from './join-samples.ts';
import { bytesAt, kernels, Scratch } from './wasm.ts';

const { splitChannels: split } = kernels<{
  splitChannels(
    frames: number,
    count: number,
    channels: number,
    sampleBytes: number,
    to: number,
    pitch: number,
  ): void;
}>();

/** The kernel reads and writes up to this many frames, and one channel, past the last. */
const SPARE_FRAMES = 64;

const input = new Scratch();
const output = new Scratch();

/** Room for frames where `splitChannels` need not copy them in. Fill and split it before any other kernel runs. */
export function roomForFrames(count: number, frameBytes: number): Buffer {
  return bytesOf(bytesAt(input.reserve((count + SPARE_FRAMES) * frameBytes), count * frameBytes));
}

/** Copies of the channels of whole interleaved frames. They share one new buffer. */
export function splitChannels(frames: Samples, channels: number): Samples[] {
  if (channels === 1) return [joinSamples([frames])];
  const sampleBytes = frames.BYTES_PER_ELEMENT;
  const count = frames.length / channels;
  const pitch = (count + SPARE_FRAMES) * sampleBytes;
  input.reserve(channels * pitch);
  const from = input.write(frames);
  const to = output.reserve((channels + 1) * pitch);
  split(from, count, channels, sampleBytes, to, pitch);
  const copy = Buffer.allocUnsafeSlow(channels * pitch);
  copy.set(bytesAt(to, copy.length));
  const Format = frames instanceof Float32Array ? Float32Array : Int16Array;
  return Array.from({ length: channels }, (_, i) => new Format(copy.buffer, i * pitch, count));
}

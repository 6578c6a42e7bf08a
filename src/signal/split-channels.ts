import type { Samples } from '../records/samples.ts';
import { bytesAt, kernels, Scratch, stage } from './wasm.ts';

const { splitChannels: split } = kernels<{
  splitChannels(frames: number, count: number, channels: number, isFloat: boolean, to: number): void;
}>();

const output = new Scratch();

/** Copies of the channels of whole interleaved frames. They share one new buffer. */
export function splitChannels(frames: Samples, channels: number): Samples[] {
  const isFloat = frames instanceof Float32Array;
  const count = frames.length / channels;
  const copy = Buffer.allocUnsafeSlow(frames.byteLength);
  const all = isFloat ? new Float32Array(copy.buffer) : new Int16Array(copy.buffer);
  if (channels === 1) all.set(frames);
  else {
    const from = stage(frames);
    const to = output.reserve(frames.byteLength);
    split(from, count, channels, isFloat, to);
    copy.set(bytesAt(to, frames.byteLength));
  }
  return Array.from({ length: channels }, (_, i) => all.subarray(i * count, (i + 1) * count));
}

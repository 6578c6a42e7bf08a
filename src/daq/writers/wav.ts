import { createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { bytesOf, type Samples } from '../../records/samples.ts';

export interface WavLayout {
  channels: number;
  frames: number;
  sampleRateHz: number;
  format: 'int16' | 'float32';
  /** Goes into a comment, from which the file is read back as calibrated. */
  voltsPerCount?: number;
}

const MAX_UINT32 = 0xffff_ffff;

/** Each piece holds the next samples of every channel. Past 4 GiB the file is RF64. */
export async function writeWav(
  path: string,
  layout: WavLayout,
  pieces: AsyncIterable<readonly Samples[]> | Iterable<readonly Samples[]>,
): Promise<void> {
  async function* bytes(): AsyncGenerator<Buffer> {
    yield wavHeader(layout);
    for await (const channels of pieces) yield bytesOf(interleave(channels));
  }
  await pipeline(bytes, createWriteStream(path));
}

export function wavHeader({ channels, frames, sampleRateHz, format, voltsPerCount }: WavLayout): Buffer {
  const sampleBytes = format === 'int16' ? 2 : 4;
  const dataBytes = frames * channels * sampleBytes;
  const fmt = chunk(
    'fmt ',
    uint(format === 'int16' ? 1 : 3, 2),
    uint(channels, 2),
    uint(sampleRateHz, 4),
    uint(Math.min(sampleRateHz * channels * sampleBytes, MAX_UINT32), 4),
    uint(channels * sampleBytes, 2),
    uint(8 * sampleBytes, 2),
  );
  const comment = chunk('ICMT', Buffer.from(`volts_per_count=${voltsPerCount}\0`));
  const body = Buffer.concat(voltsPerCount ? [fmt, chunk('LIST', Buffer.from('INFO'), comment)] : [fmt]);
  const riffBytes = 4 + body.length + 8 + dataBytes;
  const large = riffBytes >= MAX_UINT32;
  return Buffer.concat([
    Buffer.from(large ? 'RF64' : 'RIFF'),
    uint(large ? MAX_UINT32 : riffBytes, 4),
    Buffer.from('WAVE'),
    ...(large
      ? [chunk('ds64', uint(riffBytes + 36, 8), uint(dataBytes, 8), uint(frames, 8), uint(0, 4))]
      : []),
    body,
    Buffer.from('data'),
    uint(large ? MAX_UINT32 : dataBytes, 4),
  ]);
}

function chunk(id: string, ...fields: Buffer[]): Buffer {
  const body = Buffer.concat(fields);
  return Buffer.concat([Buffer.from(id), uint(body.length, 4), body, Buffer.alloc(body.length % 2)]);
}

function uint(value: number, bytes: number): Buffer {
  const field = Buffer.alloc(bytes);
  field.writeUIntLE(value, 0, Math.min(bytes, 6));
  return field;
}

function interleave(channels: readonly Samples[]): Samples {
  const [first] = channels;
  if (channels.length === 1) return first;
  const frames = new (first instanceof Int16Array ? Int16Array : Float32Array)(
    first.length * channels.length,
  );
  channels.forEach((samples, channel) => {
    for (let i = 0; i < samples.length; i++) frames[i * channels.length + channel] = samples[i];
  });
  return frames;
}

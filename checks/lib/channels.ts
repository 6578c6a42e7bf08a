/** Many simulated channels for little CPU time: each plays the same two seconds round, from a point of its own. */
import { simulateCoupon } from '../../src/daq/simulator/coupon.ts';
import type { Waveform } from '../../src/records/generated.ts';
import type { Stream } from '../../src/records/stream.ts';
import { partitionOf } from '../../src/runtime/kafka/partitioner.ts';
import { DEFAULT_PARTITIONS } from '../../src/runtime/kafka/topics.ts';

const LOOP_SAMPLES = 2_000_000;

export interface Load {
  readonly channels: number;
  readonly seconds: number;
  /** On each channel. */
  readonly hitsPerSecond: number;
  /** Divides two million. */
  readonly chunkSamples: number;
  /** Another rate than 1 MS/s plays the same samples faster. */
  readonly sampleRateHz?: number;
}

/** The chunks of all channels for one instant after another, and last the ends of their runs. */
export async function channelTicks(load: Load): Promise<Generator<Stream<Waveform>[]>> {
  const { channels, seconds, hitsPerSecond, chunkSamples, sampleRateHz = 1e6 } = load;
  const options = { durationS: LOOP_SAMPLES / 1e6, sensors: 1, fails: false, pauses: false, seed: 2 };
  const pieces: Buffer[] = [];
  let first: Waveform | undefined;
  for await (const record of simulateCoupon({
    ...options,
    hitsPerSecond: (hitsPerSecond * 1e6) / sampleRateHz,
  }).source.records()) {
    if (record.kind !== 'waveform') continue;
    first ??= record;
    pieces.push(record.signal.samples);
  }
  const [model, loop] = [first as Waveform, Buffer.concat(pieces)];
  const origins = Array.from({ length: channels }, (_, channel) => ({
    asset: ASSETS[channel % ASSETS.length],
    sensor: String(channel),
    runId: 'bench',
  }));
  const timeOf = (index: number): number => Math.round((index * 1e6) / sampleRateHz);

  return (function* () {
    let index = 0;
    for (; index < seconds * sampleRateHz; index += chunkSamples) {
      yield origins.map((origin, channel) => {
        const from = (index + channel * chunkSamples) % LOOP_SAMPLES;
        const signal = {
          ...model.signal,
          sampleRateHz,
          samples: loop.subarray(2 * from, 2 * (from + chunkSamples)),
        };
        return { ...model, ...origin, timeUs: timeOf(index), firstSampleIndex: index, signal };
      });
    }
    yield origins.map((origin) => ({ kind: 'end' as const, ...origin, timeUs: timeOf(index) }));
  })();
}

/** One in each partition. */
export const ASSETS = Array.from({ length: DEFAULT_PARTITIONS }, (_, partition) => {
  let number = 1;
  while (partitionOf(`blade-${number}`, DEFAULT_PARTITIONS) !== partition) number++;
  return `blade-${number}`;
});

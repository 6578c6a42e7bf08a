/** A stream of bare, interleaved samples as a recording. The wall clock dates it, and the samples keep its time. */
import type { Readable } from 'node:stream';
import { messageOf } from '../../errors.ts';
import type { Reporter } from '../../reporter.ts';
import { blocksOfFrames, type FrameLayout, framesPerPiece, numberedSensors } from '../frames.ts';
import type { Block, Recording } from '../recording.ts';

/** Samples wait no longer than this for their chunk to fill, as long as more come. */
const CHUNK_WAIT_MS = 100;
/** A silence that leaves the samples this far behind the wall clock means that the DAQ stopped sampling. */
const SILENCE_MS = 500;
/** A longer silence is no duty cycle. */
const LONGEST_PAUSE_MS = 10_000;

/** Waits for the first bytes. Undefined if the stream ends without any. Destroying the stream ends the recording. */
export async function openRawStream(
  stream: Readable,
  { channels, sampleBytes, scale, decode }: FrameLayout,
  reporter: Reporter,
): Promise<Recording | undefined> {
  const pieces = piecesOf(stream, reporter);
  const first = await pieces.next();
  if (first.done) return undefined;
  const startUs = Date.now() * 1000;
  const startMs = performance.now();
  const sensors = numberedSensors(channels);
  const frameBytes = channels * sampleBytes;
  const chunkBytes = framesPerPiece(channels, sampleBytes) * frameBytes;

  let held: Buffer[] = [];
  let heldBytes = 0;
  let cutAtMs = startMs;
  let nextFrame = 0;
  let after: Block['after'];

  function cut(): Block[] {
    const bytes = Buffer.concat(held);
    const frames = Math.floor(bytes.length / frameBytes);
    held = [bytes.subarray(frames * frameBytes)];
    heldBytes = held[0].length;
    cutAtMs = performance.now();
    if (frames === 0) return [];
    const samples = decode(bytes.subarray(0, frames * frameBytes));
    const blocks = blocksOfFrames(samples, nextFrame, sensors, scale);
    nextFrame += frames;
    return blocks.map((block) => ({ ...block, after }));
  }

  async function* blocks(): AsyncGenerator<Block> {
    for (let piece = first as IteratorResult<Buffer>; !piece.done; ) {
      held.push(piece.value);
      heldBytes += piece.value.length;
      if (heldBytes >= chunkBytes || performance.now() - cutAtMs >= CHUNK_WAIT_MS) yield* cut();

      const askedMs = performance.now();
      piece = await pieces.next();
      if (performance.now() - askedMs < SILENCE_MS) continue;
      yield* cut();
      const behindMs = performance.now() - startMs - (1000 * nextFrame) / scale.sampleRateHz;
      if (behindMs < SILENCE_MS) continue;
      nextFrame += Math.round((behindMs * scale.sampleRateHz) / 1000);
      after = behindMs < LONGEST_PAUSE_MS ? 'pause' : 'missing';
    }
    yield* cut();
    if (heldBytes > 0) reporter.warn(`the stream ended ${heldBytes} bytes into a frame of ${frameBytes}.`);
  }

  return { sensors, startUs, blocks };
}

async function* piecesOf(stream: Readable, reporter: Reporter): AsyncGenerator<Buffer> {
  try {
    yield* stream;
  } catch (error) {
    if (error instanceof Error && 'syscall' in error)
      reporter.warn(`the stream broke off: ${messageOf(error)}.`);
  }
}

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
/** Samples that are ahead of the clock may come in fits, and are waited for up to this much longer. */
const LONGEST_GRACE_MS = 2500;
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

  const behindMs = (): number => performance.now() - startMs - (1000 * nextFrame) / scale.sampleRateHz;

  function rest(): Block[] {
    const offsetUs = (nextFrame * 1e6) / scale.sampleRateHz;
    return sensors.map((sensor) => ({
      sensor,
      scale,
      samples: new Int16Array(),
      offsetUs,
      after,
      rests: true,
    }));
  }

  async function* blocks(): AsyncGenerator<Block> {
    for (let piece = first as IteratorResult<Buffer>; !piece.done; ) {
      held.push(piece.value);
      heldBytes += piece.value.length;
      if (heldBytes >= chunkBytes || performance.now() - cutAtMs >= CHUNK_WAIT_MS) yield* cut();

      const coming = pieces.next();
      const wasSilent = !(await comesWithin(coming, SILENCE_MS));
      if (wasSilent) {
        yield* cut();
        // A break may be the last thing that a DAQ sends, so what has come must be judged without more.
        const graceMs = Math.min(SILENCE_MS - behindMs(), LONGEST_GRACE_MS);
        if (graceMs <= 0 || !(await comesWithin(coming, graceMs))) yield* rest();
      }
      piece = await coming;
      const lostMs = behindMs();
      if (!wasSilent || lostMs < SILENCE_MS) continue;
      nextFrame += Math.round((lostMs * scale.sampleRateHz) / 1000);
      after = lostMs < LONGEST_PAUSE_MS ? 'pause' : 'missing';
    }
    yield* cut();
    if (heldBytes > 0) reporter.warn(`the stream ended ${heldBytes} bytes into a frame of ${frameBytes}.`);
  }

  return { sensors, startUs, blocks };
}

function comesWithin(coming: Promise<unknown>, ms: number): Promise<boolean> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(resolve, ms, false);
    coming.then(() => resolve(true), reject).finally(() => clearTimeout(timer));
  });
}

async function* piecesOf(stream: Readable, reporter: Reporter): AsyncGenerator<Buffer> {
  try {
    yield* stream;
  } catch (error) {
    if (error instanceof Error && 'syscall' in error)
      reporter.warn(`the stream broke off: ${messageOf(error)}.`);
  }
}

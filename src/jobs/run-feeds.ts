import { basename } from 'node:path';
import { CrackleError } from '../errors.ts';
import type { Reporter } from '../reporter.ts';
import type { EmbeddedRunner } from '../runtime/embedded-runner.ts';
import type { Output } from '../runtime/task.ts';
import type { Feed } from './feeds.ts';

export interface FeedOutput extends Output {
  /** The file that it comes from. */
  readonly path: string;
}

/** Runs each feed in turn, with a progress bar, and yields what every topic gets. */
export async function* runFeeds(
  runner: EmbeddedRunner,
  feeds: readonly Feed[],
  reporter: Reporter,
): AsyncGenerator<FeedOutput> {
  const totalBytes = feeds.reduce((sum, { sizeBytes }) => sum + sizeBytes, 0);
  const bar = reporter.progress('Reading', totalBytes);
  let doneBytes = 0;
  try {
    for (const feed of feeds) {
      let sampleBytes = 0;
      for await (const output of naming(feed.path, runner.run(feed.topic, feed.records()))) {
        yield output;
        if (output.topic !== feed.topic) continue;
        for (const record of output.records)
          sampleBytes += 'signal' in record ? record.signal.samples.length : 0;
        // A compressed file holds more bytes of samples than its size.
        bar.update(doneBytes + Math.min(sampleBytes, feed.sizeBytes), basename(feed.path));
      }
      doneBytes += feed.sizeBytes;
    }
  } finally {
    bar.stop();
  }
}

/** An operator knows the sensor of a record that it refuses, but not the file. */
export async function* naming(path: string, outputs: AsyncIterable<Output>): AsyncGenerator<FeedOutput> {
  try {
    for await (const { topic, records } of outputs) yield { path, topic, records };
  } catch (cause) {
    if (!(cause instanceof CrackleError) || cause.message.startsWith(path)) throw cause;
    throw new CrackleError(cause.code, `${path}: ${cause.message}`, { cause });
  }
}

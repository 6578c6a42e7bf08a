import { CrackleError } from '../errors.ts';
import type { Reporter } from '../reporter.ts';
import type { EmbeddedRunner } from '../runtime/embedded-runner.ts';
import type { Output } from '../runtime/task.ts';
import type { Feed } from './feeds.ts';
import { withProgress } from './file-progress.ts';

/** Runs each feed in turn, with a progress bar, and yields what every topic gets. */
export async function* runFeeds(
  runner: EmbeddedRunner,
  feeds: readonly Feed[],
  reporter: Reporter,
): AsyncGenerator<Output> {
  for (const [feed, advance] of withProgress('Reading', feeds, reporter)) {
    for await (const output of naming(feed.path, runner.run(feed.topic, feed.records()))) {
      yield output;
      if (output.topic !== feed.topic) continue;
      for (const record of output.records) if ('signal' in record) advance(record.signal.samples.length);
    }
  }
}

/** An operator knows the sensor of a record that it refuses, but not the file. */
async function* naming(path: string, outputs: AsyncIterable<Output>): AsyncGenerator<Output> {
  try {
    yield* outputs;
  } catch (cause) {
    if (!(cause instanceof CrackleError) || cause.message.startsWith(path)) throw cause;
    throw new CrackleError(cause.code, `${path}: ${cause.message}`, { cause });
  }
}

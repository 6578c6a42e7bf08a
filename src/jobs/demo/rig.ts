import { LOOPBACK } from '../../address.ts';
import type { Feed } from '../../feeds/feeds.ts';
import { runFeeds } from '../../feeds/run-feeds.ts';
import { ServedRunner } from '../../gateway/served-runner.ts';
import type { Model } from '../../models/catalog.ts';
import type { StreamRecord } from '../../records/stream.ts';
import { type Reporter, silent } from '../../reporter.ts';
import type { Topology } from '../../runtime/topology-file.ts';

export interface RigOptions {
  topology: Topology;
  models: readonly Model[];
  reporter: Reporter;
}

/** A running dataflow with its dashboard, on either runner. */
export interface Rig {
  readonly url: string;
  /** Resolves when all that follows from the feed has been heard. */
  follow(feed: Feed, onRecord: (record: StreamRecord) => void): Promise<void>;
  /** Runs a feed for the dashboard alone. */
  stream(feed: Feed): Promise<void>;
  close(): unknown;
}

export async function embeddedRig({ topology, models, reporter }: RigOptions): Promise<Rig> {
  const runner = new ServedRunner('simulated demo', topology, models);
  return {
    ...(await runner.serve({ host: LOOPBACK, port: 0 }, reporter)),
    async follow(feed, onRecord) {
      for await (const { records } of runFeeds(runner, [feed], reporter)) records.forEach(onRecord);
    },
    async stream(feed) {
      for await (const _ of runFeeds(runner, [feed], silent));
    },
  };
}

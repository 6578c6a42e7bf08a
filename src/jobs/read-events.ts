import type { InputOptions } from '../daq/inputs.ts';
import { fixedCatalog } from '../models/catalog.ts';
import type { AeEvent } from '../records/generated.ts';
import { type Reporter, silent } from '../reporter.ts';
import { EmbeddedRunner } from '../runtime/embedded-runner.ts';
import { upTo } from '../runtime/topology.ts';
import { loadTopology, type Topology } from '../runtime/topology-file.ts';
import { type Feed, openFeeds } from './feeds.ts';
import { runFeeds } from './run-feeds.ts';

export interface EventOptions extends InputOptions {
  /** Its operators find the events in a recording, exactly as `run` would. */
  topology?: Topology;
  reporter?: Reporter;
}

/** The events in recordings, run folders and exports. */
export async function* readEvents(
  inputs: readonly string[],
  options: EventOptions = {},
): AsyncGenerator<AeEvent> {
  const { topology = await loadTopology(), reporter = silent } = options;
  yield* eventsOf(await openFeeds(inputs, options, reporter), topology, reporter);
}

export async function* eventsOf(
  feeds: readonly Feed[],
  topology: Topology,
  reporter: Reporter,
): AsyncGenerator<AeEvent> {
  const runner = new EmbeddedRunner(upTo('events', topology), fixedCatalog([]));
  for await (const { topic, records } of runFeeds(runner, feeds, reporter)) {
    if (topic === 'events') yield* records.filter((record) => record.kind === 'event');
  }
}

import type { InputOptions } from '../daq/inputs.ts';
import { CrackleError } from '../errors.ts';
import { fixedCatalog } from '../models/catalog.ts';
import type { AeEvent } from '../records/generated.ts';
import { isSelected, type Selection } from '../records/selection.ts';
import { type Reporter, silent } from '../reporter.ts';
import { EmbeddedRunner } from '../runtime/embedded-runner.ts';
import type { Connection } from '../runtime/kafka/client.ts';
import { TopicSnapshot } from '../runtime/kafka/topic-snapshot.ts';
import { streamFromCluster } from '../runtime/stream-from-cluster.ts';
import { upTo } from '../runtime/topology.ts';
import { loadTopology, type Topology } from '../runtime/topology-file.ts';
import { type Feed, openFeeds } from './feeds.ts';
import { runFeeds } from './run-feeds.ts';

export interface EventOptions extends InputOptions {
  /** Its operators find the events in a recording, exactly as `run` would. */
  topology?: Topology;
  /** A namespace whose `events` topic is read, after any files. */
  kafka?: Connection;
  selection?: Selection;
  /** Events from while the plant inhibited their asset are rain or maintenance, so they are left out unless this is set. */
  includeInhibited?: boolean;
  reporter?: Reporter;
}

/** The events in recordings, run folders, exports and a namespace's history, one at a time. Interference is left out. */
export async function* readEvents(
  inputs: readonly string[],
  options: EventOptions = {},
): AsyncGenerator<AeEvent> {
  yield* eventsIn(await openFeeds(inputs, options, options.reporter ?? silent), options);
}

/** The same for inputs that are already open. */
export async function* eventsIn(feeds: readonly Feed[], options: EventOptions): AsyncGenerator<AeEvent> {
  const {
    topology = await loadTopology(),
    kafka,
    selection = {},
    includeInhibited,
    reporter = silent,
  } = options;
  if (feeds.length === 0 && !kafka) {
    throw new CrackleError('usage', 'Give an input, or --brokers to read the events of a namespace.');
  }
  const sources = [
    ...(feeds.length > 0 ? [eventsOf(feeds, topology, reporter)] : []),
    ...(kafka ? [eventsOnKafka(kafka, selection, reporter)] : []),
  ];
  let inhibited = 0;
  let interference = 0;
  for (const source of sources) {
    for await (const event of source) {
      if (!isSelected(event, selection)) continue;
      if (event.interference) interference++;
      else if (event.inhibited && !includeInhibited) inhibited++;
      else yield event;
    }
  }
  if (inhibited > 0) reporter.info(`Left out ${inhibited} inhibited events. --include-inhibited keeps them.`);
  if (interference > 0) reporter.info(`Left out ${interference} events that are interference.`);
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

function eventsOnKafka(kafka: Connection, selection: Selection, reporter: Reporter): AsyncGenerator<AeEvent> {
  return streamFromCluster(kafka, async function* (cluster) {
    const history = await TopicSnapshot.of(cluster, 'events', selection);
    for await (const record of history.records(reporter)) if (record.kind === 'event') yield record;
  });
}

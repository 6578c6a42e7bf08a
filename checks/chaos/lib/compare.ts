import { createHash } from 'node:crypto';
import { openFeeds } from '../../../src/feeds/feeds.ts';
import { fixedCatalog } from '../../../src/models/catalog.ts';
import type { AnyRecord } from '../../../src/records/generated.ts';
import { isData } from '../../../src/records/stream.ts';
import { withoutBulk } from '../../../src/records/without-bulk.ts';
import { silent } from '../../../src/reporter.ts';
import { decodeRecord, encodeRecord } from '../../../src/runtime/codec.ts';
import { EmbeddedRunner } from '../../../src/runtime/embedded-runner.ts';
import type { Cluster } from '../../../src/runtime/kafka/cluster.ts';
import { DEAD_LETTERS } from '../../../src/runtime/kafka/topics.ts';
import type { Topology } from '../../../src/runtime/topology-file.ts';
import { loadModels } from '../../../src/storage/load-models.ts';
import { differences } from '../../../test/support/same-records.ts';
import { recordsIn } from '../../lib/kafka.ts';
import type { Inputs } from './inputs.ts';

export interface Comparison {
  readonly topic: string;
  readonly records: number;
  readonly differences: readonly string[];
}

/** Every topic against the embedded runner's records, and the dead letters against none. */
export async function compareTopics(
  cluster: Cluster,
  topology: Topology,
  inputs: Inputs,
): Promise<Comparison[]> {
  const expected = new Map([...topology.topics.keys(), DEAD_LETTERS].map((topic) => [topic, [] as object[]]));
  const runner = new EmbeddedRunner(topology, fixedCatalog(await loadModels(inputs.modelFolders)));
  for (const feed of await openFeeds(
    inputs.recordings.map(({ path }) => path),
    {},
    silent,
  )) {
    for await (const { topic, records } of runner.run(feed.topic, feed.records())) {
      // Through the codec, which rounds the fields that are stored as floats.
      expected
        .get(topic)
        ?.push(...records.filter(isData).map((record) => brief(decodeRecord(encodeRecord(record)))));
    }
  }
  const comparisons = [];
  for (const [topic, wanted] of expected) {
    let found: object[] = [];
    for await (const record of recordsIn(cluster, topic)) if (isData(record)) found.push(brief(record));
    // A publisher that was killed sends its recording again, and it is the workers who must drop the repeats.
    if (topic === 'waveforms')
      found = [...new Map(found.map((chunk) => [JSON.stringify(chunk), chunk])).values()];
    comparisons.push({ topic, records: found.length, differences: differences(found, wanted) });
  }
  return comparisons;
}

/** A record with a hash in place of its samples. */
function brief(record: AnyRecord): object {
  if (!('signal' in record)) return withoutBulk(record);
  return { ...withoutBulk(record), samples: createHash('sha1').update(record.signal.samples).digest('hex') };
}

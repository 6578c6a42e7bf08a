import { fixedCatalog } from '../../models/catalog.ts';
import type { StreamRecord } from '../../records/stream.ts';
import { EmbeddedRunner } from '../../runtime/embedded-runner.ts';
import { type Parcel, parcelOf } from '../../runtime/spool.ts';
import { type Dataflow, upTo } from '../../runtime/topology.ts';

/** Makes of a source's records what crosses the network. */
type Edge = (records: readonly StreamRecord[]) => Promise<Parcel>;

/** The samples themselves or, given a topology, only the events and progress that it finds in them. */
export function openEdge(detectWith?: Dataflow): Edge {
  if (!detectWith) return async (records) => parcelOf('waveforms', records);
  const runner = new EmbeddedRunner(upTo('events', detectWith), fixedCatalog([]));
  return async (records) => {
    const parcel: Parcel = [];
    for await (const output of runner.run('waveforms', records)) {
      if (output.topic === 'events') parcel.push(...parcelOf('events', output.records));
    }
    return parcel;
  };
}

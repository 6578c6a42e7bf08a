/** Recordings through the default topology, in this process. */
import { openInputs } from '../../../src/daq/inputs.ts';
import { fixedCatalog, type Model } from '../../../src/models/catalog.ts';
import type { RecordOf, StreamRecord } from '../../../src/records/stream.ts';
import { silent } from '../../../src/reporter.ts';
import { EmbeddedRunner } from '../../../src/runtime/embedded-runner.ts';
import { loadTopology } from '../../../src/runtime/topology-file.ts';
import { collect } from '../../../test/support/drive.ts';

const topology = await loadTopology();

/** All that follows from records in a topic. */
export async function follow(topic: string, records: Iterable<StreamRecord>, models: Model[] = []) {
  const outputs = [];
  for await (const output of new EmbeddedRunner(topology, fixedCatalog(models)).run(topic, records)) {
    if (!['waveforms', 'spectra'].includes(output.topic)) outputs.push(output);
  }
  const all = <Kind extends StreamRecord['kind']>(topic: string, kind: Kind): RecordOf<Kind>[] =>
    outputs
      .flatMap((output) => (output.topic === topic ? output.records : []))
      .filter((record) => record.kind === kind);
  return {
    /** The `events` topic, markers and all. */
    stream: outputs.flatMap((output) => (output.topic === 'events' ? output.records : [])),
    events: all('events', 'event'),
    states: all('states', 'state'),
    raised: all('alarms', 'alarm').filter(({ change }) => change === 'raised'),
    index: all('damage', 'damage').at(-1)?.index,
  };
}

/** A recording as it would be with this much more gain. */
export async function heard(file: string, gainDb = 0) {
  const [source] = await openInputs([file], {}, silent);
  const gain = 10 ** (gainDb / 20);
  const records = (await collect(source.records())).map((record) => {
    if (record.kind !== 'waveform') return record;
    const { voltsPerCount, fullScaleVolts } = record.signal;
    const scale = {
      voltsPerCount: gain * voltsPerCount,
      fullScaleVolts: fullScaleVolts && gain * fullScaleVolts,
    };
    return { ...record, signal: { ...record.signal, ...scale } };
  });
  return follow('waveforms', records);
}

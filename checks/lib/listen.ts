import { fixedCatalog } from '../../src/models/catalog.ts';
import { builtInOperators } from '../../src/operators/registry.ts';
import type { Samples } from '../../src/records/samples.ts';
import type { StreamRecord } from '../../src/records/stream.ts';
import { Task } from '../../src/runtime/task.ts';
import { chunksOf, runEnd } from '../../test/support/continuous-signals.ts';

const { fft, detect } = builtInOperators;

/** What fft and detect, fused, make of one run that comes in these parts. */
export async function listen(
  settings: object,
  parts: Iterable<Samples>,
  sampleRateHz = 1e6,
): Promise<StreamRecord[]> {
  const second = {
    name: 'detect',
    operator: detect,
    settings: detect.settings.parse(settings),
    writes: 'events',
    fused: [],
  };
  const first = {
    name: 'fft',
    operator: fft,
    settings: fft.settings.parse({}),
    writes: 'spectra',
    fused: [second],
  };
  const task = new Task(
    { topic: 'waveforms', nodes: [first] },
    {
      models: fixedCatalog([]),
      reject(_node, _record, error) {
        throw error;
      },
      notice() {},
    },
  );
  const heard: StreamRecord[] = [];
  const hear = async (record: StreamRecord): Promise<void> => {
    for (const { records } of await task.process([record])) heard.push(...records);
  };
  let index = 0;
  for (const part of parts) {
    for (const chunk of chunksOf(part, { index, sampleRateHz })) await hear(chunk);
    index += part.length;
  }
  await hear(runEnd(Math.round((index * 1e6) / sampleRateHz)));
  return heard;
}

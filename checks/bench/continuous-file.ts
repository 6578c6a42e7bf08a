/** A simulated 1 GB recording to states, as whole processes, against NumPy, SciPy and PyTorch. */

import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import proto from 'onnx-proto';
import { AUTOENCODER_FILE } from '../../src/models/states/model.ts';
import { float32Of } from '../../src/records/samples.ts';
import { crackle, readJsonLines, scratchFolder } from '../../test/support/command-line.ts';
import { runPython } from '../lib/python.ts';
import { type Contender, pinToCores, race, wallSeconds } from './lib/race.ts';
import { agreement, printTable } from './lib/table.ts';

const SENSORS = 4;
const SECONDS = 125;
const PEER = 'NumPy, SciPy and PyTorch';
const LEAST_AGREEMENT = 0.99;

const folder = scratchFolder();
const [training, recording, model, weights] = ['training.wav', 'recording.wav', 'model', 'weights.json'].map(
  (name) => join(folder, name),
);
await crackle('simulate', '--out', training, '--duration', 20);
await crackle('train', 'states', training, '--out', model);
await crackle(
  'simulate',
  '--out',
  recording,
  '--duration',
  SECONDS,
  '--sensors',
  SENSORS,
  '--hit-rate',
  10,
  '--no-failure',
  '--seed',
  2,
);
const { graph } = proto.onnx.ModelProto.decode(readFileSync(join(model, AUTOENCODER_FILE)));
const floats =
  graph?.initializer?.filter(({ dataType }) => dataType === proto.onnx.TensorProto.DataType.FLOAT) ?? [];
writeFileSync(
  weights,
  JSON.stringify(
    floats.map(({ dims, rawData }) => ({
      shape: dims?.map(Number),
      values: [...float32Of(rawData ?? new Uint8Array())],
    })),
  ),
);

const outputs = new Map<string, string>();
pinToCores(2);
const timings = await race(
  [
    wholeProcess('Crackle', (out) => crackle('run', '--input', recording, '--model', model, '--out', out)),
    wholeProcess(PEER, (out) => python(out)),
    wholeProcess('The same without PyTorch', (out) => python(out, 'numpy')),
  ],
  3,
);
const statesOf = (name: string) => readJsonLines(join(outputs.get(name) ?? '', 'states.jsonl'));
const agreed = agreement(statesOf('Crackle'), statesOf(PEER), LEAST_AGREEMENT);
const title = `A 1 GB file to states, whole process, two cores (${agreed})`;
printTable({ title, work: SENSORS * SECONDS, unit: 'MS/s', targets: { [PEER]: 3 } }, timings);

function wholeProcess(name: string, run: (out: string) => unknown): Contender {
  return {
    name,
    run() {
      const out = scratchFolder();
      outputs.set(name, out);
      return wallSeconds(() => run(out));
    },
  };
}

function python(out: string, ...options: string[]): void {
  runPython('torch_states.py', [recording, join(model, 'manifest.json'), weights, out, ...options]);
}

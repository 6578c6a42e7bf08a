/** A simulated 1 GB recording to states, as whole processes, against NumPy, SciPy and PyTorch. */
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import proto from 'onnx-proto';
import { AUTOENCODER_FILE } from '../../src/models/states/model.ts';
import { packageFile } from '../../src/package-files.ts';
import { float32Of } from '../../src/records/samples.ts';
import { crackle, readJsonLines, scratchFolder } from '../../test/support/command-line.ts';
import { printTable } from '../lib/table.ts';
import { type Contender, pinToCores, race, wallSeconds } from './lib/race.ts';

const SENSORS = 4;
const SECONDS = 125;
const PEER = 'NumPy, SciPy and PyTorch';
/** The peer cuts its bursts more simply, so a hit on the border between two states may fall on the other side. */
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
const title = `A 1 GB file to states, whole process, two cores (${agreement()})`;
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
  const script = packageFile('checks/bench/peers/torch_states.py');
  execFileSync(packageFile('.venv/bin/python'), [
    script,
    recording,
    join(model, 'manifest.json'),
    weights,
    out,
    ...options,
  ]);
}

/** Stops the benchmark unless nearly every hit has the same state at nearly the same time on both sides. */
function agreement(): string {
  const [ours, theirs] = ['Crackle', PEER].map((name) =>
    readJsonLines(join(outputs.get(name) ?? '', 'states.jsonl')),
  );
  const same = ours.filter((our) =>
    theirs.some(
      ({ sensor, timeUs, state }) =>
        Math.abs(timeUs - our.timeUs) < 200 && `${sensor}` === our.sensor && state === our.state,
    ),
  ).length;
  const total = Math.max(ours.length, theirs.length);
  if (!(same / total >= LEAST_AGREEMENT))
    throw new Error(`The peer agrees on only ${same} of ${total} states.`);
  return `${same} of ${total} states agree`;
}

/** AE-DenseNet's inference and its training at batch 8, on one core, against PyTorch eager with the same weights. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { measureStatistics, trainerOf } from '../../src/models/classifier/fit.ts';
import { infer } from '../../src/models/classifier/inference.ts';
import { inferenceNetwork } from '../../src/models/classifier/inference-layers.ts';
import { Session } from '../../src/models/network/session.ts';
import { Random } from '../../src/signal/random.ts';
import { scratchFolder } from '../../test/support/command-line.ts';
import { PythonPeer } from '../lib/python.ts';
import { cpuSeconds, pinToCores, race } from './lib/race.ts';
import { assertAgree, printTable } from './lib/table.ts';

/** The paper's length, and a common length of a triggered record. */
const LENGTHS = [5120, 2048];
const WAVEFORMS = 128;
const [BATCH, CLASSES, LAYERS, LEARNING_RATE] = [8, 3, 6, 0.0009];
const EAGER = 'PyTorch eager';
const TUNED = 'PyTorch eager, tuned malloc';

pinToCores(1);
const eager = new PythonPeer('torch_densenet.py');
// glibc then keeps the memory of freed tensors, and does not map it anew for each.
Object.assign(process.env, { MALLOC_MMAP_THRESHOLD_: 2 ** 25, MALLOC_TRIM_THRESHOLD_: 2 ** 30 });
const tuned = new PythonPeer('torch_densenet.py');
const peers = Object.entries({ [EAGER]: eager, [TUNED]: tuned });
const jobFile = join(scratchFolder(), 'job.json');

for (const samples of LENGTHS) {
  const random = new Random(1);
  const architecture = { samples, layersPerBlock: LAYERS, classes: CLASSES };
  const inputs = {
    waveforms: new Float32Array(WAVEFORMS * samples).map(() => random.normal()),
    levels: new Float32Array(WAVEFORMS).map(() => random.normal()),
    targets: new Float32Array(WAVEFORMS * CLASSES),
  };
  for (let row = 0; row < WAVEFORMS; row++) inputs.targets[row * CLASSES + random.below(CLASSES)] = 1;
  const batchAt = (first: number, size: number): typeof inputs => ({
    waveforms: inputs.waveforms.subarray(first * samples, (first + size) * samples),
    levels: inputs.levels.subarray(first, first + size),
    targets: inputs.targets.subarray(first * CLASSES, (first + size) * CLASSES),
  });

  const trainer = await trainerOf(architecture, BATCH, random);
  const statistics = await measureStatistics(
    architecture,
    trainer.weights(),
    (size) => batchAt(0, size),
    random,
  );
  const weights = new Map([...trainer.weights(), ...statistics]);
  const session = await Session.open(inferenceNetwork(architecture, weights));
  const epoch = async (): Promise<number[]> => {
    const losses = [];
    for (let first = 0; first < WAVEFORMS; first += BATCH)
      losses.push(await trainer.step(batchAt(first, BATCH), LEARNING_RATE));
    return losses;
  };

  const job = {
    ...inputs,
    weights: Object.fromEntries(weights),
    layers: LAYERS,
    learningRate: LEARNING_RATE,
  };
  writeFileSync(
    jobFile,
    JSON.stringify(job, (_, value) => (value instanceof Float32Array ? [...value] : value)),
  );
  for (const [, peer] of peers) await peer.call('prepare', jobFile);
  assertAgree("PyTorch's logits", (await infer(session, inputs)).flat(), await eager.call('outputs'), 1e-4);
  assertAgree("PyTorch's losses", await epoch(), await eager.call('epoch', BATCH), 1e-2);

  const rate = { work: WAVEFORMS, unit: 'waveforms/s' };
  printTable(
    {
      title: `DenseNet inference: ${samples} samples, one core, PyTorch at its best batch`,
      ...rate,
      targets: { [EAGER]: 3 },
    },
    await race([
      { name: 'Crackle', run: () => cpuSeconds(() => infer(session, inputs)) },
      ...peers.map(([name, peer]) => ({ name, run: () => peer.call<number>('infer') })),
    ]),
  );
  printTable(
    {
      title: `DenseNet training: ${samples} samples, batch ${BATCH}, one core`,
      ...rate,
      targets: { [EAGER]: 2 },
    },
    await race([
      { name: 'Crackle', run: () => cpuSeconds(epoch) },
      ...peers.map(([name, peer]) => ({ name, run: () => peer.call<number>('train', BATCH) })),
    ]),
  );
}
for (const [, peer] of peers) peer.close();

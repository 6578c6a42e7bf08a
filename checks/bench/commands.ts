/** Each command as a whole process, on a simulated input and on ten times as much. It needs Linux. */

import { join } from 'node:path';
import { packageFile } from '../../src/package-files.ts';
import { BIN, crackle, scratchFolder } from '../../test/support/command-line.ts';
import { kafkaFlags } from '../lib/kafka.ts';
import { costOf } from '../lib/usage.ts';
import { type Memory, note, printGrowth, SCALES } from './lib/growth.ts';
import { closeRig, inNamespace, statesModel } from './lib/kafka-rig.ts';

const LIBRARY_RUN = `import { loadModel, run } from ${JSON.stringify(packageFile('dist/index.js'))};
  for await (const _ of run([process.argv[1]], { models: [await loadModel(process.argv[2])] }));`;

async function node(job: string, memory: Memory, ...args: unknown[]): Promise<void> {
  note(job, memory, await costOf(...args));
}

const command = (job: string, memory: Memory, ...args: unknown[]) => node(job, memory, BIN, ...args);
const model = ['--model', statesModel];

for (const scale of SCALES) {
  const folder = scratchFolder();
  const at = (name: string) => join(folder, name);
  const out = (name: string) => ['--out', at(name)];
  const [signal, hits, few] = ['signal.wav', 'hits.npz', 'few.npz'].map(at);
  await crackle('simulate', '--out', signal, '--duration', 5 * scale);
  await crackle('simulate', '--out', hits, '--duration', 30 * scale);
  await crackle('simulate', '--out', few, '--duration', scale);

  await command('inspect, signal', 'streams', 'inspect', signal);
  await command('run, hits', 'streams', 'run', '--input', hits, ...model, ...out('run'));
  await node(
    "the library's run, hits",
    'streams',
    '--input-type=module',
    '-e',
    LIBRARY_RUN,
    hits,
    statesModel,
  );
  await command('report, hits', 'streams', 'report', at('run'), ...out('report.html'));
  await command('evaluate, hits', 'streams', 'evaluate', hits, ...model);
  await command('train states, hits', 'trains', 'train', 'states', hits, ...out('a'));
  await command('train states --search 6, few', 'trains', 'train', 'states', few, '--search', 6, ...out('b'));
  const classifier = ['train', 'classifier', few, '--epochs', 1];
  await command('train classifier --epochs 1, few', 'trains', ...classifier, ...out('c'));
  await command('the same with --search 2, few', 'trains', ...classifier, '--search', 2, ...out('d'));
  await inNamespace(async (cluster) => {
    const kafka = kafkaFlags(cluster.connection);
    await command('publish, signal', 'streams', 'publish', signal, ...kafka);
    await command('publish, hits as events', 'streams', 'publish', at('run'), ...kafka);
    await command('export, hits', 'streams', 'export', 'events', ...out('events.jsonl'), ...kafka);
    await command('replay, hits', 'streams', 'replay', ...model, ...kafka);
  });

  const sizes = [];
  for (const path of [hits, few])
    sizes.push(JSON.parse(await crackle('inspect', path, '--json')).channels[0].records);
  console.log(`\nAt ${scale}×: signal ${20 * scale} MB, hits ${sizes[0]}, few ${sizes[1]}`);
}
await closeRig();
printGrowth();

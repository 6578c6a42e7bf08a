/** The worker thread's side of `run-on-two-threads.ts`. */
import { on } from 'node:events';
import { type MessagePort, parentPort } from 'node:worker_threads';
import { fixedCatalog } from '../models/catalog.ts';
import { uninterrupted } from '../models/network/worker.ts';
import { openModel } from '../models/open-model.ts';
import { EmbeddedRunner } from '../runtime/embedded-runner.ts';
import { unpack } from '../runtime/plain-data.ts';
import { loadTopology } from '../runtime/topology-file.ts';
import { type FeedOutput, naming } from './run-feeds.ts';
import { RunFolder } from './run-folder.ts';
import type { Start } from './run-on-two-threads.ts';

const port = parentPort as MessagePort;
const messages = on(port, 'message');
const [{ draft, topologyPath, modelFolders }]: [Start] = (await messages.next()).value;
const topology = await loadTopology(topologyPath);
const models = await uninterrupted(() => Promise.all(modelFolders.map(openModel)));
const runner = new EmbeddedRunner(topology, fixedCatalog(models));
const folder = await uninterrupted(async () => new RunFolder(draft, topology, models));

try {
  for await (const [packed] of messages) {
    if (packed === null) break;
    const { path, topic, records } = unpack(packed) as FeedOutput;
    await uninterrupted(async () => {
      for await (const output of naming(path, runner.run(topic, records))) await folder.write(output);
    });
    port.postMessage(null);
  }
} finally {
  await folder.close();
}
port.postMessage({ sensors: folder.findings.sensors, notices: runner.notices });

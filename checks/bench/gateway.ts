/** Each protocol of the gateway, on 100 simulated sensors and on 1,000. It needs Linux, and Mosquitto for Sparkplug. */

import { on } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import mqtt from 'mqtt';
import { OPCUACertificateManager, OPCUAClient } from 'node-opcua';
import { placeOfBlock } from '../../src/gateway/modbus/registers.ts';
import { encode, rebirthMetric } from '../../src/gateway/sparkplug/payload.ts';
import { loadModel, type Result, run } from '../../src/jobs/run.ts';
import { isInOwnTopic, RESULT_KINDS } from '../../src/records/kinds.ts';
import type { Cluster } from '../../src/runtime/kafka/cluster.ts';
import { freePort } from '../../src/runtime/kafka/local-broker.ts';
import { Publisher } from '../../src/runtime/kafka/publisher.ts';
import { dataTopic, ensureTopics } from '../../src/runtime/kafka/topics.ts';
import { startCrackle, startProgram } from '../../test/support/background.ts';
import { crackle, scratchFolder } from '../../test/support/command-line.ts';
import { kafkaFlags } from '../lib/kafka.ts';
import { memoryOf } from '../lib/usage.ts';
import { note, printGrowth, SCALES } from './lib/growth.ts';
import { closeRig, inNamespace, startWorker, statesModel } from './lib/kafka-rig.ts';
import { wallSeconds } from './lib/race.ts';

const SENSORS_PER_ASSET = 10;
const REQUESTS = 5;
const MODBUS_REPLY_BYTES = 9 + 2 * 100;
const PATIENCE_MS = 300_000;

const mqttPort = await freePort();
process.env.PATH += ':/usr/sbin';
const mqttConfig = join(scratchFolder(), 'mosquitto.conf');
// By default it drops what is over 1,000 messages ahead of a subscriber.
writeFileSync(mqttConfig, `listener ${mqttPort} 127.0.0.1\nallow_anonymous true\nmax_queued_messages 0\n`);
const mosquitto = startProgram('mosquitto', ['-c', mqttConfig]);
await mosquitto.says(/running/);

const hits = join(scratchFolder(), 'hits.npz');
await crackle('simulate', '--out', hits, '--duration', 10);
for (const scale of SCALES) await inNamespace((cluster) => timeGateway(cluster, 100 * scale));
await Promise.all([closeRig(), mosquitto.stop()]);
printGrowth();

/** Gives every sensor the last records of one simulated sensor, so that each has a state, a chain and its rules. */
async function fillPlant(cluster: Cluster, sensors: string[][], recording: string): Promise<void> {
  const latest = new Map<string, Result>();
  for await (const result of run([recording], { models: [await loadModel(statesModel)] })) {
    const { topic, record } = result;
    if (isInOwnTopic(record, topic)) latest.set(topic + ('rule' in record ? record.rule : ''), result);
  }
  const publisher = await Publisher.open(
    cluster,
    await ensureTopics(
      cluster,
      RESULT_KINDS.map((kind) => dataTopic(kind)),
    ),
  );
  for (const [asset, sensor] of sensors) {
    for (const { topic, record } of latest.values())
      await publisher.send(topic, { ...record, asset, sensor });
  }
  await publisher.flush();
  await publisher.close();
}

/** A request reads every sensor. The best of several counts, which leaves out the gateway's work in the background. */
async function timeGateway(cluster: Cluster, count: number): Promise<void> {
  const folder = scratchFolder();
  const sensors = Array.from({ length: count }, (_, i) => [`a${Math.floor(i / SENSORS_PER_ASSET)}`, `${i}`]);
  const blocks = 1 + count / SENSORS_PER_ASSET + count;
  // Without a worker, the gateway would come to distrust every value.
  const worker = startWorker(cluster, 'high-rate');
  await Promise.all(['states', 'diagnosis'].map((stage) => worker.says(new RegExp(`${stage} is running`))));
  await fillPlant(cluster, sensors, hits);
  const config = join(folder, 'gateway.yaml');
  writeFileSync(config, 'silentSeconds: 3600\nopcua: { listen: 0, pki: pki }\nmodbus: { listen: 0 }\n');
  const host = await mqtt.connectAsync(`mqtt://127.0.0.1:${mqttPort}`);
  await host.subscribeAsync('spBv1.0/Crackle/DBIRTH/#');
  const births = () =>
    new Promise<void>((resolve, reject) => {
      let born = 1;
      setTimeout(() => reject(new Error(`Only ${born} of ${blocks} births came.`)), PATIENCE_MS).unref();
      host.removeAllListeners('message').on('message', () => ++born === blocks && resolve());
    });
  const firstBirths = births();
  const listen = ['--dashboard', 0, '--metrics', 0, '--mqtt', `mqtt://127.0.0.1:${mqttPort}`];
  const gateway = startCrackle('gateway', '--config', config, ...listen, ...kafkaFlags(cluster.connection));

  const cpuNs = () => Number.parseInt(readFileSync(`/proc/${gateway.pid}/schedstat`, 'utf8'), 10);
  const time = async (job: string, request: () => Promise<unknown>, times = REQUESTS): Promise<void> => {
    let [seconds, cpuSeconds] = [Infinity, Infinity];
    for (let i = 0; i < times; i++) {
      const beforeNs = cpuNs();
      seconds = Math.min(seconds, await wallSeconds(request));
      cpuSeconds = Math.min(cpuSeconds, (cpuNs() - beforeNs) / 1e9);
    }
    note(job, 'serves', { seconds, cpuSeconds, peakMb: memoryOf(gateway.pid).peakMb });
  };
  await time(
    'gateway, start with all protocols',
    () => gateway.says(/serves the namespace/).then(() => firstBirths),
    1,
  );
  const urlOf = (name: string) => gateway.output().match(`${name}: (\\S+)`)?.[1] ?? '';
  const get = async (url: string) =>
    expect(url, (await (await fetch(url)).text()).includes(`"${count - 1}"`));

  await time('HTTP, the overview', () => get(`${urlOf('Dashboard')}/api/overview`));
  await time('Prometheus, a scrape', () => get(urlOf('Metrics')));

  await time('Sparkplug, a rebirth', () => {
    host.publish(
      `spBv1.0/Crackle/NCMD/${cluster.connection.namespace}`,
      encode([{ ...rebirthMetric(), value: true }]),
    );
    return births();
  });

  const socket = connect({ host: '127.0.0.1', port: Number(new URL(urlOf('Modbus')).port), noDelay: true });
  await time('Modbus, 100 registers of each block', async () => {
    for (let block = 0; block < blocks; block++) {
      const { unit, address } = placeOfBlock(block);
      socket.write(Buffer.of(0, 0, 0, 0, 0, 6, unit, 3, address >> 8, address & 0xff, 0, 100));
    }
    let bytes = 0;
    for await (const [reply] of on(socket, 'data', { signal: AbortSignal.timeout(PATIENCE_MS) })) {
      bytes += reply.length;
      if (bytes === blocks * MODBUS_REPLY_BYTES) break;
    }
  });

  const clientCertificateManager = new OPCUACertificateManager({ rootFolder: join(folder, 'client') });
  const nodes = sensors.map(([asset, sensor]) => ({
    nodeId: `ns=2;s=Crackle/Assets/${asset}/Sensors/${sensor}/State`,
  }));
  await OPCUAClient.create({ endpointMustExist: false, clientCertificateManager }).withSessionAsync(
    urlOf('OPC UA'),
    (session) =>
      time('OPC UA, the state of each sensor', async () =>
        expect(
          'OPC UA',
          (await session.read(nodes)).every(({ statusCode }) => statusCode.isGood()),
        ),
      ),
  );
  socket.destroy();
  await Promise.all([host.endAsync(), gateway.stop('SIGKILL'), worker.stop('SIGKILL')]);
}

function expect(what: string, isWhole: boolean): void {
  if (!isWhole) throw new Error(`${what} did not answer for every sensor.`);
}

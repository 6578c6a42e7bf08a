/**
 * Each command as a whole process, and each protocol of the gateway, on a simulated input and on ten times as much.
 * It needs Linux, and Mosquitto for Sparkplug.
 */
import { execFile } from 'node:child_process';
import { on } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import mqtt from 'mqtt';
import { OPCUACertificateManager, OPCUAClient } from 'node-opcua';
import { table } from '../src/cli/table.ts';
import { FOLLOWED } from '../src/gateway/kafka/follower.ts';
import { placeOfBlock } from '../src/gateway/modbus/registers.ts';
import { encode, rebirthMetric } from '../src/gateway/sparkplug/payload.ts';
import { loadModel, type Result, run } from '../src/jobs/run.ts';
import { packageFile } from '../src/package-files.ts';
import type { Cluster } from '../src/runtime/kafka/cluster.ts';
import { freePort } from '../src/runtime/kafka/local-broker.ts';
import { Publisher } from '../src/runtime/kafka/publisher.ts';
import { ensureTopics } from '../src/runtime/kafka/topics.ts';
import { startCrackle, startProgram } from '../test/support/background.ts';
import { BIN, crackle, scratchFolder } from '../test/support/command-line.ts';
import { check, section } from '../validate/lib/checks.ts';
import { race, wallSeconds } from './lib/race.ts';

const HELP_MS = 150;
/** For ten times the work. */
const TIME_GROWTH = 12;
/** A job that streams only lets its heap settle. Training keeps some of each event, and the gateway every sensor. */
const MEMORY_GROWTH = { streams: 2, trains: 4, serves: 4 };
const SENSORS_PER_ASSET = 10;
const REQUESTS = 5;
const MODBUS_REPLY_BYTES = 9 + 2 * 100;
const PATIENCE_MS = 300_000;
/** The peak that getrusage gives would start from this process's own. */
const PRINT_USAGE = `data:text/javascript,import { readFileSync } from 'node:fs';
  process.on('exit', () => console.error(JSON.stringify({ ...process.cpuUsage(), status: readFileSync('/proc/self/status', 'utf8') })))`;
const PEAK_KB = /VmHWM:\s*(\d+)/;
const LIBRARY_RUN = `import { loadModel, run } from ${JSON.stringify(packageFile('dist/index.js'))};
  for await (const _ of run([process.argv[1]], { models: [await loadModel(process.argv[2])] }));`;

type Cost = { seconds: number; cpuSeconds: number; peakMb: number };
type Memory = keyof typeof MEMORY_GROWTH;
const jobs = new Map<string, { memory: Memory; costs: Cost[] }>();

function note(job: string, memory: Memory, cost: Cost): void {
  console.error(`${job}: ${cost.seconds.toFixed(3)} s`);
  jobs.set(job, { memory, costs: [...(jobs.get(job)?.costs ?? []), cost] });
}

async function node(job: string, memory: Memory, ...args: unknown[]): Promise<void> {
  const running = promisify(execFile)(process.execPath, ['--import', PRINT_USAGE, ...args.map(String)]);
  const seconds = await wallSeconds(() => running);
  const usage = JSON.parse((await running).stderr.trim().split('\n').at(-1) ?? '');
  const cpuSeconds = (usage.user + usage.system) / 1e6;
  note(job, memory, { seconds, cpuSeconds, peakMb: usage.status.match(PEAK_KB)[1] / 1000 });
}

const command = (job: string, memory: Memory, ...args: unknown[]) => node(job, memory, BIN, ...args);
const flagsOf = ({ connection }: Cluster) => [
  '--brokers',
  connection.brokers,
  '--namespace',
  connection.namespace,
];

section('Start-up');
const [help] = await race([{ name: '--help', run: () => wallSeconds(() => crackle('--help')) }]);
check(`--help within ${HELP_MS} ms`, 1000 * help.seconds <= HELP_MS, `${Math.round(1000 * help.seconds)} ms`);

// The rig starts its broker as it loads, which must not slow the help.
const { closeRig, inNamespace, startWorker, statesModel } = await import('./lib/kafka-rig.ts');
const model = ['--model', statesModel];
const mqttPort = await freePort();
process.env.PATH += ':/usr/sbin';
const mqttConfig = join(scratchFolder(), 'mosquitto.conf');
// By default it drops what is over 1,000 messages ahead of a subscriber.
writeFileSync(mqttConfig, `listener ${mqttPort} 127.0.0.1\nallow_anonymous true\nmax_queued_messages 0\n`);
const mosquitto = startProgram('mosquitto', ['-c', mqttConfig]);
await mosquitto.says(/running/);

for (const scale of [1, 10]) {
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
    const kafka = flagsOf(cluster);
    await command('publish, signal', 'streams', 'publish', signal, ...kafka);
    await command('publish, hits as events', 'streams', 'publish', at('run'), ...kafka);
    await command('export, hits', 'streams', 'export', 'events', ...out('events.jsonl'), ...kafka);
    await command('replay, hits', 'streams', 'replay', ...model, ...kafka);
  });
  await inNamespace((cluster) => timeGateway(cluster, 100 * scale, folder));

  const sizes = [];
  for (const path of [hits, few])
    sizes.push(JSON.parse(await crackle('inspect', path, '--json')).channels[0].records);
  console.log(
    `\nAt ${scale}×: signal ${20 * scale} MB, hits ${sizes[0]}, few ${sizes[1]}, sensors ${100 * scale}`,
  );
}
await Promise.all([closeRig(), mosquitto.stop()]);

const rows = [...jobs].map(([job, { memory, costs }]) => {
  const [small, large] = costs;
  const [time, peak] = [large.cpuSeconds / small.cpuSeconds, large.peakMb / small.peakMb];
  const missed = !(time <= TIME_GROWTH && peak <= MEMORY_GROWTH[memory]);
  if (missed) process.exitCode = 1;
  const figures = costs.flatMap((cost) => [
    cost.seconds.toFixed(3),
    cost.cpuSeconds.toFixed(3),
    Math.round(cost.peakMb),
  ]);
  return [job, ...figures, time.toFixed(1), peak.toFixed(1), missed ? 'MISS' : 'ok'];
});
console.log(`\n${table(['', 's', 'CPU s', 'MB', '10×: s', 'CPU s', 'MB', 'CPU ×', 'MB ×', ''], rows)}`);

/** Gives every sensor the last records of one simulated sensor, so that each has a state, a chain and its rules. */
async function fillPlant(cluster: Cluster, sensors: string[][], recording: string): Promise<void> {
  const latest = new Map<string, Result>();
  for await (const result of run([recording], { models: [await loadModel(statesModel)] })) {
    const { topic, record } = result;
    if (FOLLOWED.some(({ name }) => name === topic))
      latest.set(topic + ('rule' in record ? record.rule : ''), result);
  }
  const publisher = await Publisher.open(cluster, await ensureTopics(cluster, FOLLOWED));
  for (const [asset, sensor] of sensors) {
    for (const { topic, record } of latest.values())
      await publisher.send(topic, { ...record, asset, sensor });
  }
  await publisher.flush();
  await publisher.close();
}

/** A request reads every sensor. The best of several counts, which leaves out the gateway's work in the background. */
async function timeGateway(cluster: Cluster, count: number, folder: string): Promise<void> {
  const sensors = Array.from({ length: count }, (_, i) => [`a${Math.floor(i / SENSORS_PER_ASSET)}`, `${i}`]);
  const blocks = 1 + count / SENSORS_PER_ASSET + count;
  // Without a worker, the gateway would come to distrust every value.
  const worker = startWorker(cluster, 'high-rate');
  await Promise.all(['states', 'diagnosis'].map((stage) => worker.says(new RegExp(`${stage} is running`))));
  await fillPlant(cluster, sensors, join(folder, 'few.npz'));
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
  const gateway = startCrackle('gateway', '--config', config, ...listen, ...flagsOf(cluster));

  const stat = (file: string, field: RegExp) =>
    Number(readFileSync(`/proc/${gateway.pid}/${file}`, 'utf8').match(field)?.[1]);
  const time = async (job: string, request: () => Promise<unknown>, times = REQUESTS): Promise<void> => {
    let [seconds, cpuSeconds] = [Infinity, Infinity];
    for (let i = 0; i < times; i++) {
      const beforeNs = stat('schedstat', /(\d+)/);
      seconds = Math.min(seconds, await wallSeconds(request));
      cpuSeconds = Math.min(cpuSeconds, (stat('schedstat', /(\d+)/) - beforeNs) / 1e9);
    }
    note(job, 'serves', { seconds, cpuSeconds, peakMb: stat('status', PEAK_KB) / 1000 });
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

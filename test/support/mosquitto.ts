/** A real MQTT server, and a Sparkplug host that checks what it hears against the specification. */
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import mqtt from 'mqtt';
import { decodePayload } from 'sparkplug-payload/lib/sparkplugbpayload.js';
import { onTestFinished } from 'vitest';
import { startProgram } from './background.ts';
import { scratchFolder } from './command-line.ts';

/** Debian puts it where only root's PATH looks. */
const PROGRAM = existsSync('/usr/sbin/mosquitto') ? '/usr/sbin/mosquitto' : 'mosquitto';

async function listening(server, port = 0) {
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return server.address().port;
}

async function freePort() {
  const server = createServer();
  const port = await listening(server);
  await once(server.close(), 'close');
  return port;
}

/** Lets anyone in on `port` and `webPort`. `tlsPort` wants TLS, and the user `crackle` with the password `sesame`. */
export async function startMosquitto() {
  const folder = scratchFolder();
  const [cert, key, passwords, config] = ['ca.pem', 'key.pem', 'users', 'conf'].map((name) =>
    join(folder, name),
  );
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=mqtt'.split(' ');
  const names = ['-addext', 'subjectAltName=IP:127.0.0.1'];
  execFileSync('openssl', [...request, ...names, '-out', cert, '-keyout', key], { stdio: 'pipe' });
  execFileSync('mosquitto_passwd', ['-b', '-c', passwords, 'crackle', 'sesame']);
  const [port, webPort, tlsPort] = [await freePort(), await freePort(), await freePort()];
  const lines = [
    ...['per_listener_settings true', `user ${userInfo().username}`, 'max_queued_messages 0'],
    ...[`listener ${port} 127.0.0.1`, 'allow_anonymous true'],
    ...[`listener ${webPort} 127.0.0.1`, 'protocol websockets', 'allow_anonymous true'],
    ...[`listener ${tlsPort} 127.0.0.1`, `certfile ${cert}`, `keyfile ${key}`, `password_file ${passwords}`],
  ];
  writeFileSync(config, `${lines.join('\n')}\n`);
  const program = startProgram(PROGRAM, ['-c', config]);
  await program.says(/running/);
  return { port, webPort, tlsPort, ca: readFileSync(cert, 'utf8'), stop: () => program.stop() };
}

/** The network between an edge node and its server. It notes the bdSeq in the will of each CONNECT. */
export async function startWire(serverPort) {
  const sockets = new Set();
  const wire = { bdSeqs: [], mode: 'pass' };
  const server = createServer((near) => {
    sockets.add(near.on('error', () => {}));
    near.once('data', (packet) => {
      const topicAt = packet.indexOf('spBv1.0/');
      const willAt = topicAt + packet.readUInt16BE(topicAt - 2) + 2;
      const will = decodePayload(packet.subarray(willAt, willAt + packet.readUInt16BE(willAt - 2)));
      wire.bdSeqs.push(Number(will.metrics[0].value));
      if (wire.mode === 'hang up') return near.destroy();
      const far = connect(serverPort, '127.0.0.1').on('error', () => {});
      sockets.add(far);
      far.write(packet);
      near.pipe(far).pipe(near);
    });
  });
  const port = await listening(server);
  const cut = () => {
    for (const socket of sockets) socket.destroy();
  };
  const unplug = () => {
    server.close();
    cut();
  };
  onTestFinished(unplug);
  return Object.assign(wire, { port, cut, unplug, plugIn: () => listening(server, port) });
}

/** Hears all that one node says. */
export async function startHost(port, node) {
  const client = await mqtt.connectAsync(`mqtt://127.0.0.1:${port}`);
  onTestFinished(() => client.endAsync());
  const heard = [];
  client.on('message', (topic, payload) => {
    const [, , type, , device] = topic.split('/');
    if (type !== 'NCMD') heard.push({ type, device, ...decodePayload(payload) });
  });
  await client.subscribeAsync(`spBv1.0/Crackle/+/${node}/#`, { qos: 1 });
  return { client, heard };
}

/** Each value that a metric has had, without repeats. */
export function valuesIn(messages, device, name) {
  return messages
    .filter((message) => message.device === device)
    .flatMap(({ metrics = [] }) => metrics.filter((metric) => metric.name === name))
    .map(({ value }) => value)
    .filter((value, at, values) => at === 0 || value !== values[at - 1]);
}

/** Where a node's messages break the order of Sparkplug 3.0. */
export function faultsIn(messages) {
  const faults = [];
  let [seq, isAmongBirths, declared] = [undefined, false, new Map()];
  for (const { type, device, metrics = [], ...payload } of messages) {
    if (type === 'NDEATH' || type === 'NBIRTH')
      [seq, declared] = [type === 'NBIRTH' ? 0 : undefined, new Map()];
    if (type === 'NDEATH') continue;
    if (Number(payload.seq) !== seq) faults.push(`${type} has seq ${payload.seq} in place of ${seq}`);
    seq = (Number(payload.seq) + 1) % 256;

    if (type === 'DBIRTH' && !isAmongBirths)
      faults.push(`the DBIRTH of ${device} does not follow the NBIRTH`);
    if (type === 'DBIRTH' && declared.has(device)) faults.push(`${device} is born twice`);
    isAmongBirths = type === 'NBIRTH' || (type === 'DBIRTH' && isAmongBirths);
    if (type.endsWith('BIRTH')) declared.set(device, new Set(metrics.map(({ name }) => name)));
    if (!declared.has(device) || metrics.some(({ name }) => !declared.get(device).has(name)))
      faults.push(`${type} of ${device} has what no birth declared`);
    if (type === 'DDEATH') declared.delete(device);
  }
  return faults;
}

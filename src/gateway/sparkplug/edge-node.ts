/** A Sparkplug B 3.0 edge node: its MQTT sessions, will, rebirths and primary host. */
import { setTimeout as sleep } from 'node:timers/promises';
import mqtt from 'mqtt';
import { z } from 'zod';
import { messageOf } from '../../errors.ts';
import type { Reporter } from '../../reporter.ts';
import type { Plant } from '../../views/current/plant.ts';
import { keepFresh, type Service } from '../service.ts';
import { asksForRebirth, bdSeqMetric, encode } from './payload.ts';
import { Reports } from './reports.ts';
import { UntoldAlarms } from './untold-alarms.ts';

const RECONNECT_MS = 1000;
/** After a CONNECT that the server did not accept. Each takes a number, which has to be saved. */
const REFUSED_MS = 5000;
/** The MQTT server publishes the will after one and a half times this. */
const KEEPALIVE_S = 15;
const GOODBYE_MS = 1000;

const hostState = z.object({ online: z.boolean(), timestamp: z.number() });

interface EdgeNode {
  readonly plant: Plant;
  readonly url: string;
  readonly group: string;
  readonly node: string;
  readonly primaryHost?: string;
  readonly username?: string;
  readonly password?: string;
  /** PEM text. */
  readonly ca?: string;
  /** Counts the CONNECT packets, across restarts too, so that a host can tell a late will from a new one. */
  readonly sessions: { count: number; onChange(): void };
  readonly reporter: Reporter;
}

/** What one connection leaves to the next. */
interface Memory {
  /** Of the primary host's latest STATE. */
  hostTimestamp: number;
  readonly untold: UntoldAlarms;
}

/** Returns at once: an MQTT server that is down must not hold back the other protocols. */
export function serveSparkplug(edge: EdgeNode): Service {
  const stop = new AbortController();
  const memory: Memory = { hostTimestamp: Number.NEGATIVE_INFINITY, untold: new UntoldAlarms() };
  edge.plant.on('alarm', memory.untold.add);
  let lastComplaint = '';
  const complain = (problem: string): void => {
    if (problem !== lastComplaint && problem) edge.reporter.warn(`Sparkplug at ${edge.url}: ${problem}`);
    lastComplaint = problem;
  };
  const running = (async () => {
    while (!stop.signal.aborted) {
      const pauseMs = await runSession(edge, memory, complain, stop.signal);
      await sleep(pauseMs, undefined, { signal: stop.signal }).catch(() => {});
    }
  })();
  return {
    url: `${edge.url} as ${edge.group}/${edge.node}`,
    close() {
      edge.plant.off('alarm', memory.untold.add);
      stop.abort();
      return running;
    },
  };
}

/**
 * One connection. Each has a will of its own, so the client's reconnection, which would reuse it, is off.
 * Gives the time to wait before the next.
 */
async function runSession(
  { plant, url, group, node, primaryHost, username, password, ca, sessions }: EdgeNode,
  memory: Memory,
  complain: (problem: string) => void,
  signal: AbortSignal,
): Promise<number> {
  const topicOf = (type: string, device?: string): string =>
    `spBv1.0/${group}/${type}/${node}${device ? `/${device}` : ''}`;
  const stateTopic = primaryHost && `spBv1.0/STATE/${primaryHost}`;
  const bdSeq = sessions.count % 256;
  const will = {
    topic: topicOf('NDEATH'),
    payload: encode([bdSeqMetric(bdSeq)]),
    qos: 1,
    retain: false,
  } as const;
  const client = mqtt.connect(url, {
    ...{ username, password, ca, will },
    clientId: `crackle/${group}/${node}`,
    clean: true,
    keepalive: KEEPALIVE_S,
    connectTimeout: KEEPALIVE_S * 1000,
    reconnectPeriod: 0,
    queueQoSZero: false,
  });
  const reports = new Reports(plant, memory.untold, bdSeq, (type, device, payload) =>
    client.publish(topicOf(type, device), payload),
  );
  let stage = 'dialling' as 'dialling' | 'asking' | 'waiting' | 'born' | 'dead';
  let failure: string | undefined;

  /** An attempt that reaches no server sends no CONNECT, and leaves its number to the next. */
  function countConnect(): void {
    if (stage !== 'dialling') return;
    stage = 'asking';
    sessions.count++;
    sessions.onChange();
  }

  function beBorn(): void {
    if (stage !== 'waiting' || !client.stream.writable) return;
    stage = 'born';
    reports.birth();
    complain('');
  }

  function report(): void {
    if (stage !== 'born' || !client.stream.writable) return;
    // Behind a slow link changes add up in the plant, where they take no room. An alarm does not wait.
    if (!client.stream.writableNeedDrain || !memory.untold.isEmpty) reports.update();
  }

  /** An orderly disconnect discards the will, so the death is published first. */
  function die(): void {
    stage = 'dead';
    if (client.connected) client.publish(will.topic, will.payload, { qos: 1 }, () => client.end());
    else client.stream.destroy();
    setTimeout(() => client.stream.destroy(), GOODBYE_MS).unref();
  }

  function hearHost(payload: Buffer): void {
    const { online, timestamp } = hostState.parse(JSON.parse(payload.toString()));
    // The will of the host's earlier session can arrive after its new birth.
    if (timestamp < memory.hostTimestamp) return;
    memory.hostTimestamp = timestamp;
    if (online) beBorn();
    else if (stage === 'born') die();
  }

  // The CONNECT leaves as soon as the socket is open. Of a WebSocket, only the server's answer shows that.
  client.stream.once(url.startsWith('mqtts:') ? 'secureConnect' : 'connect', countConnect);
  client.once('packetreceive', countConnect);
  client.on('error', (error) => {
    failure ??= error.message;
    client.stream.destroy();
  });
  client.on('connect', () => {
    if (stage !== 'asking') return;
    stage = 'waiting';
    client.subscribe([topicOf('NCMD'), ...(stateTopic ? [stateTopic] : [])], { qos: 1 }, (error) => {
      if (!stateTopic) beBorn();
      if (error && client.stream.writable)
        complain(`cannot subscribe (${error.message}). Check the server's access rules.`);
    });
  });
  client.on('message', (topic, payload) => {
    try {
      if (topic === stateTopic) hearHost(payload);
      else if (stage === 'born' && asksForRebirth(payload)) reports.birth();
    } catch (error) {
      complain(`ignored a message on ${topic} that is not Sparkplug 3.0 (${messageOf(error).slice(0, 80)}).`);
    }
  });
  const stopReports = keepFresh(plant, report);
  signal.addEventListener('abort', die);
  await new Promise<void>((resolve) => client.once('close', resolve));
  signal.removeEventListener('abort', die);
  stopReports();
  client.end(true);
  if (stage !== 'dead') complain(`${failure ?? 'the server closed the connection'}. Trying again.`);
  return stage === 'asking' ? REFUSED_MS : RECONNECT_MS;
}

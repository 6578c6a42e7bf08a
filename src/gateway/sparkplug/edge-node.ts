/** A Sparkplug B 3.0 edge node: its MQTT sessions, will, rebirths and primary host. */
import { setTimeout as sleep } from 'node:timers/promises';
import mqtt from 'mqtt';
import { z } from 'zod';
import { messageOf } from '../../errors.ts';
import type { Reporter } from '../../reporter.ts';
import type { Plant } from '../plant.ts';
import { keepFresh, type Service } from '../service.ts';
import { asksForRebirth, bdSeqMetric, encode } from './payload.ts';
import { Reports } from './reports.ts';

const RECONNECT_MS = 1000;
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
  /** Counts the sessions, across restarts too, so that a host can tell a late will from a new one. */
  readonly sessions: { count: number; onChange(): void };
  readonly reporter: Reporter;
}

/** Returns at once: an MQTT server that is down must not hold back the other protocols. */
export function serveSparkplug(edge: EdgeNode): Service {
  const stop = new AbortController();
  const host = { timestamp: Number.NEGATIVE_INFINITY };
  let lastComplaint = '';
  const complain = (problem: string): void => {
    if (problem !== lastComplaint && problem) edge.reporter.warn(`Sparkplug at ${edge.url}: ${problem}`);
    lastComplaint = problem;
  };
  const running = (async () => {
    while (!stop.signal.aborted) {
      await runSession(edge, host, complain, stop.signal);
      await sleep(RECONNECT_MS, undefined, { signal: stop.signal }).catch(() => {});
    }
  })();
  return {
    url: `${edge.url} as ${edge.group}/${edge.node}`,
    close() {
      stop.abort();
      return running;
    },
  };
}

/** One connection. Each has a will of its own, so the client's reconnection, which would reuse it, is off. */
async function runSession(
  { plant, url, group, node, primaryHost, username, password, ca, sessions }: EdgeNode,
  host: { timestamp: number },
  complain: (problem: string) => void,
  signal: AbortSignal,
): Promise<void> {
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
  const reports = new Reports(plant, bdSeq, (type, device, payload) =>
    client.publish(topicOf(type, device), payload),
  );
  let stopReports: (() => void) | undefined;

  function beBorn(): void {
    if (stopReports) return;
    reports.rebirth();
    // Behind a slow link changes add up in the plant, where they take no room.
    stopReports = keepFresh(plant, () => client.stream.writableNeedDrain || reports.update());
    complain('');
  }

  /** An orderly disconnect discards the will, so the death is published first. */
  function die(): void {
    stopReports?.();
    if (client.connected) client.publish(will.topic, will.payload, { qos: 1 }, () => client.end());
    setTimeout(() => client.stream.destroy(), client.connected ? GOODBYE_MS : 0).unref();
  }

  function hearHost(payload: Buffer): void {
    const { online, timestamp } = hostState.parse(JSON.parse(payload.toString()));
    // The will of the host's earlier session can arrive after its new birth.
    if (timestamp < host.timestamp) return;
    host.timestamp = timestamp;
    if (online) beBorn();
    else if (stopReports) die();
  }

  client.on('error', (error) => complain(`${error.message}. Trying again.`));
  client.on('connect', () => {
    sessions.count++;
    sessions.onChange();
    client.subscribe([topicOf('NCMD'), ...(stateTopic ? [stateTopic] : [])], { qos: 1 }, (error) => {
      if (error) complain(`cannot subscribe (${error.message}). Check the server's access rules.`);
      if (!stateTopic) beBorn();
    });
  });
  client.on('message', (topic, payload) => {
    try {
      if (topic === stateTopic) hearHost(payload);
      else if (stopReports && asksForRebirth(payload)) reports.rebirth();
    } catch (error) {
      complain(`ignored a message on ${topic} that is not Sparkplug 3.0 (${messageOf(error).slice(0, 80)}).`);
    }
  });
  signal.addEventListener('abort', die);
  await new Promise<void>((resolve) => client.once('close', resolve));
  signal.removeEventListener('abort', die);
  stopReports?.();
  client.end(true);
}

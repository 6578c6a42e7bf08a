/** `crackle gateway`: restores the plant from Kafka, and serves it in each protocol that is turned on. */
import { writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseAddress } from '../address.ts';
import type { Site } from '../daq/site.ts';
import { CrackleError } from '../errors.ts';
import { Desk } from '../gateway/desk.ts';
import { Health } from '../gateway/health.ts';
import { Dashboard } from '../gateway/http/dashboard.ts';
import { kafkaWorkings } from '../gateway/http/kafka-workings.ts';
import { serveHttp } from '../gateway/http/server.ts';
import { Link } from '../gateway/kafka/link.ts';
import { gatewayMetrics } from '../gateway/metrics.ts';
import { mapAsCsv } from '../gateway/modbus/map.ts';
import { serveModbus } from '../gateway/modbus/server.ts';
import { Plant } from '../gateway/plant.ts';
import type { Service } from '../gateway/service.ts';
import { type GatewaySettings, readSecret, readText } from '../gateway/settings.ts';
import { Users } from '../gateway/users.ts';
import { keepWatch } from '../gateway/watch.ts';
import { type Reporter, silent } from '../reporter.ts';
import { cacheFolder } from '../runtime/cache-folder.ts';
import type { Connection } from '../runtime/kafka/client.ts';
import { type Cluster, withCluster } from '../runtime/kafka/cluster.ts';
import { isAbort } from '../runtime/kafka/run-stage.ts';
import { serveMetrics } from '../runtime/metrics-server.ts';
import { isReplay } from '../runtime/replay-marker.ts';
import type { Topology } from '../runtime/topology-file.ts';
import { type OutputOptions, writeWhole } from './whole-output.ts';

export interface GatewayJob extends Connection {
  readonly settings: GatewaySettings;
  /** Tells the dashboard the operators, the damage bands and the sensors' positions. */
  readonly topology: Topology;
  readonly site?: Site;
  /** The partition count of a new namespace. */
  readonly partitions?: number;
  readonly signal: AbortSignal;
  readonly reporter?: Reporter;
  onDashboard?(url: string): void;
}

interface Gateway {
  readonly cluster: Cluster;
  readonly plant: Plant;
  readonly link: Link;
  readonly health: Health;
  readonly desk: Desk;
  readonly dashboard: Dashboard;
  /** A replay is history: it can be looked at, and calls nobody. */
  readonly isHistory: boolean;
}

type Start = (gateway: Gateway) => Promise<Service>;

/** Serves until the signal aborts. */
export async function runGateway(job: GatewayJob): Promise<void> {
  const { reporter = silent } = job;
  const starts = protocolsOf(job, reporter);
  const stop = new AbortController();
  try {
    await withCluster({ ...job, signal: AbortSignal.any([job.signal, stop.signal]) }, async (cluster) => {
      const gateway = await restore(cluster, job);
      const { link, health, desk, isHistory } = gateway;
      const running = link.run(cluster.patience.signal ?? stop.signal);
      running.catch(() => stop.abort());
      const stopWatch = keepWatch(health, desk, () => link.pipeline);
      const services: Service[] = [];
      try {
        if (isHistory) reporter.info(`${job.namespace} is a replay, so only the dashboard is served.`);
        for (const [name, start] of Object.entries(starts)) {
          if (!start || (isHistory && name !== 'Dashboard')) continue;
          const service = await start(gateway);
          services.push(service);
          reporter.info(`${name}: ${service.url}`);
        }
        reporter.info(`The gateway serves the namespace ${job.namespace}.`);
        await running;
      } finally {
        stopWatch();
        stop.abort();
        await Promise.allSettled([running, ...services.map((service) => service.close())]);
      }
    });
  } catch (error) {
    if (!isAbort(error)) throw error;
  }
}

/** Writes the Modbus map of what the namespace has seen, and of what the site file declares. */
export function exportModbusMap(job: GatewayJob, out: string, options: OutputOptions): Promise<void> {
  return writeWhole(out, options, (draft) =>
    withCluster(job, async (cluster) => {
      const { plant, link } = await restore(cluster, job);
      if (plant.assets.size === 0) {
        throw new CrackleError(
          'usage',
          `The namespace ${job.namespace} has no sensors yet. Declare them with --site.`,
        );
      }
      writeFileSync(draft, mapAsCsv(plant, link.slots));
    }),
  );
}

async function restore(cluster: Cluster, job: GatewayJob): Promise<Gateway> {
  const { settings, site, partitions, reporter = silent } = job;
  const plant = new Plant();
  const isHistory = await isReplay(cluster);
  const link = await Link.open(cluster, plant, reporter, partitions);
  const health = new Health(plant, { ...settings, declared: site?.sensors, raisesAlarms: !isHistory });
  const dashboard = new Dashboard(plant, await kafkaWorkings(cluster, job.topology, () => link.backlogs));
  await link.catchUp();
  return { cluster, plant, link, health, dashboard, desk: new Desk(plant, link.send), isHistory };
}

/** Reads addresses and secrets at once, so that a mistake in them shows before anything starts. */
function protocolsOf(
  { settings, namespace, onDashboard }: GatewayJob,
  reporter: Reporter,
): Record<string, Start | undefined> {
  const { http, metrics, opcua, modbus, sparkplug } = settings;
  const users = new Users(
    Object.entries(settings.users).map(([name, { role, password }]) => {
      return { name, role, password: readSecret(settings, password, `users.${name}.password`) };
    }),
  );
  const httpAt = parseAddress(http.listen, 'http');
  const tls = http.tls && {
    cert: readText(settings, http.tls.cert, 'http.tls.cert'),
    key: readText(settings, http.tls.key, 'http.tls.key'),
  };
  const opcuaAt = opcua && { ...opcua, ...parseAddress(opcua.listen, 'opcua') };
  const modbusAt = modbus && parseAddress(modbus.listen, 'modbus');
  const edge = sparkplug && {
    ...sparkplug,
    node: sparkplug.node ?? namespace,
    password: sparkplug.password && readSecret(settings, sparkplug.password, 'sparkplug.password'),
    ca: sparkplug.ca && readText(settings, sparkplug.ca, 'sparkplug.ca'),
  };

  return {
    async Dashboard({ dashboard, desk }) {
      const server = await serveHttp({ ...httpAt, tls, dashboard, desk, users, reporter });
      onDashboard?.(server.url);
      return server;
    },
    async Metrics({ plant }) {
      const server = await serveMetrics(
        { registry: gatewayMetrics(plant), waitingStages: [] },
        metrics.listen,
      );
      return { ...server, url: `${server.url}/metrics` };
    },
    // Loading it takes seconds, in which nothing else is answered, so it comes before the other SCADA protocols.
    'OPC UA':
      opcuaAt &&
      (async ({ plant, desk }) => {
        const { serveOpcUa } = await import('../gateway/opcua/server.ts');
        const pki = resolve(settings.folder, opcuaAt.pki ?? join(cacheFolder(), 'opcua'));
        return serveOpcUa({ ...opcuaAt, pki, plant, desk, users, reporter });
      }),
    Modbus: modbusAt && (({ plant, link }) => serveModbus(plant, link.slots, modbusAt)),
    Sparkplug:
      edge &&
      (async ({ plant, link }) => {
        const { serveSparkplug } = await import('../gateway/sparkplug/edge-node.ts');
        return serveSparkplug({ ...edge, plant, sessions: link.sparkplugSessions, reporter });
      }),
  };
}

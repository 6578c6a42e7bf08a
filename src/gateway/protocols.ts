import { join, resolve } from 'node:path';
import { parseAddress } from '../address.ts';
import type { Reporter } from '../reporter.ts';
import { serveMetrics } from '../runtime/metrics-server.ts';
import { userFolder } from '../runtime/user-folder.ts';
import type { Plant } from '../views/current/plant.ts';
import type { HistorySource } from '../views/history/history.ts';
import type { CommandSender } from './command-sender.ts';
import type { Dashboard } from './http/dashboard.ts';
import { serveHttp } from './http/server.ts';
import type { Link } from './kafka/link.ts';
import { gatewayMetrics } from './metrics.ts';
import { serveModbus } from './modbus/server.ts';
import type { Service } from './service.ts';
import { type GatewaySettings, readSecret, readText } from './settings.ts';
import { Users } from './users.ts';

export interface ProtocolOptions {
  readonly settings: GatewaySettings;
  readonly namespace: string;
  readonly reporter: Reporter;
  onDashboard?(url: string): void;
}

/** What the protocols show, and where they hand in commands. */
export interface Served {
  readonly plant: Plant;
  readonly link: Link;
  readonly sender: CommandSender;
  readonly dashboard: Dashboard;
  readonly history: HistorySource;
}

type Start = (served: Served) => Promise<Service>;

/** Reads addresses and secrets at once, so that a mistake in them shows before anything starts. */
export function protocolsOf({
  settings,
  namespace,
  reporter,
  onDashboard,
}: ProtocolOptions): Record<string, Start | undefined> {
  const { dashboard: http, metrics, opcua, modbus, sparkplug } = settings;
  const users = new Users(
    Object.entries(settings.users).map(([name, { role, password }]) => {
      return { name, role, password: readSecret(settings, password, `users.${name}.password`) };
    }),
  );
  const httpAt = { ...parseAddress(http.listen, 'dashboard') };
  const tls = http.tls && {
    cert: readText(settings, http.tls.cert, 'dashboard.tls.cert'),
    key: readText(settings, http.tls.key, 'dashboard.tls.key'),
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
    async Dashboard({ dashboard, sender, plant, history }) {
      const server = await serveHttp({
        ...httpAt,
        tls,
        dashboard,
        site: { plant, history },
        sender,
        users,
        reporter,
      });
      // A port that the system has chosen stays when the gateway takes over or stands by.
      httpAt.port ||= Number(new URL(server.url).port);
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
      (async ({ plant, history, sender }) => {
        const { serveOpcUa } = await import('./opcua/server.ts');
        const pki = resolve(settings.folder, opcuaAt.pki ?? join(userFolder('cache'), 'opcua'));
        return serveOpcUa({ ...opcuaAt, pki, plant, history, sender, users, reporter });
      }),
    Modbus: modbusAt && (({ plant, link }) => serveModbus(plant, link.slots, modbusAt)),
    Sparkplug:
      edge &&
      (async ({ plant, link }) => {
        const { serveSparkplug } = await import('./sparkplug/edge-node.ts');
        return serveSparkplug({ ...edge, plant, sessions: link.sparkplugSessions, reporter });
      }),
  };
}

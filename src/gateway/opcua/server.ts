/** The OPC UA server: its endpoints, certificates and logins. */
import { hostname as machineName } from 'node:os';
import { format, stripVTControlCharacters } from 'node:util';
import {
  MessageSecurityMode,
  makeRoles,
  OPCUACertificateManager,
  OPCUAServer,
  type OPCUAServerOptions,
  RegisterServerMethod,
  SecurityPolicy,
  type ServerSession,
  setErrorLogger,
  setWarningLogger,
  WellKnownRoles,
} from 'node-opcua';
import type { Address } from '../../address.ts';
import { CrackleError } from '../../errors.ts';
import type { Reporter } from '../../reporter.ts';
import type { Plant } from '../../views/current/plant.ts';
import type { HistorySource } from '../../views/history/history.ts';
import type { CommandSender } from '../command-sender.ts';
import { cannotListen, keepFresh, type Service, urlOf } from '../service.ts';
import { isLoopback, type Users } from '../users.ts';
import { Conditions } from './conditions.ts';
import { serveHistory } from './history-service.ts';
import { bindMethods } from './methods.ts';
import { PlantNodes } from './nodes.ts';
import { bindRefresh, lengthenEventQueues } from './subscriptions.ts';

const POLICIES = [
  SecurityPolicy.Basic256Sha256,
  SecurityPolicy.Aes128_Sha256_RsaOaep,
  SecurityPolicy.Aes256_Sha256_RsaPss,
];
const MAX_SESSIONS = 100;
/** The library's warning about RSA PKCS#1 v1.5, which none of those policies encrypts with. */
const OLD_PADDING = /NODE-OPCUA-W27|CVE-2023-46809/;

interface OpcUaSetting extends Address {
  readonly plant: Plant;
  readonly history: HistorySource;
  readonly sender: CommandSender;
  readonly users: Users;
  readonly hostname?: string;
  /** The folder of certificates. The server makes its own there on its first start. */
  readonly pki: string;
  readonly reporter: Reporter;
}

type Access = Pick<OPCUAServerOptions, 'securityModes' | 'securityPolicies' | 'allowAnonymous'>;

/** What a client needs to connect to a server on this host. */
export function accessOn(host: string, users: Users): Access & { trustsAnyClient: boolean } {
  const isLocal = isLoopback(host);
  if (!isLocal && users.isEmpty) {
    throw new CrackleError('usage', `OPC UA on ${host} needs a login. Add "users" to the file of --config.`);
  }
  return {
    securityModes: [...(isLocal ? [MessageSecurityMode.None] : []), MessageSecurityMode.SignAndEncrypt],
    securityPolicies: [...(isLocal ? [SecurityPolicy.None] : []), ...POLICIES],
    allowAnonymous: users.admitsAnonymous(host),
    trustsAnyClient: isLocal,
  };
}

export async function serveOpcUa(setting: OpcUaSetting): Promise<Service> {
  const { plant, sender, users, host, port, pki, reporter } = setting;
  const { trustsAnyClient, ...access } = accessOn(host, users);
  // The library would write to standard output.
  const warn = (_context: unknown, ...parts: unknown[]): void => {
    const message = stripVTControlCharacters(format(...parts));
    if (!OLD_PADDING.test(message)) reporter.warn(`OPC UA: ${message}`);
  };
  setErrorLogger(warn);
  setWarningLogger(warn);

  const hostname = setting.hostname ?? (['0.0.0.0', '::'].includes(host) ? machineName() : host);
  const certificates = new OPCUACertificateManager({
    rootFolder: pki,
    automaticallyAcceptUnknownCertificate: trustsAnyClient,
  });
  const server = new OPCUAServer({
    ...{ host, port, hostname },
    serverInfo: {
      applicationName: 'Crackle',
      applicationUri: `urn:${machineName()}:crackle`,
      productUri: 'urn:crackle',
    },
    buildInfo: { productName: 'Crackle', productUri: 'urn:crackle', manufacturerName: 'Crackle' },
    registerServerMethod: RegisterServerMethod.HIDDEN,
    serverCertificateManager: certificates,
    userCertificateManager: new OPCUACertificateManager({
      rootFolder: `${pki}/users`,
      automaticallyAcceptUnknownCertificate: false,
    }),
    ...access,
    userManager: {
      isValidUser(this: ServerSession, name: string, password: string) {
        return users.logIn(name, password, this.channel?.remoteAddress ?? '') !== undefined;
      },
      getUserRoles: () => makeRoles([WellKnownRoles.AuthenticatedUser, WellKnownRoles.Operator]),
    },
    maxConnectionsPerEndpoint: MAX_SESSIONS,
    serverCapabilities: { maxSessions: MAX_SESSIONS },
  });
  await server.initialize();
  const { addressSpace } = server.engine;
  if (!addressSpace) throw new TypeError('the OPC UA server has no address space');

  addressSpace.installAlarmsAndConditionsService();
  const nodes = new PlantNodes(addressSpace, plant);
  const conditions = new Conditions(nodes, plant);
  bindMethods({ nodes, conditions, sender, users });
  bindRefresh(server, conditions);
  lengthenEventQueues(server);
  serveHistory(server, nodes, setting.history, reporter);
  await nodes.refresh();
  conditions.start();
  const stopRefreshing = keepFresh(plant, () => nodes.refresh());
  const close = async (): Promise<void> => {
    stopRefreshing();
    conditions.stop();
    await nodes.stop();
    await server.shutdown(0);
  };
  await server.start().catch(async (cause: unknown) => {
    await close();
    throw cannotListen('OPC UA', setting, cause);
  });
  return { url: urlOf('opc.tcp', { host: hostname, port: server.endpoints[0].port }), close };
}

/** The real OPC UA server for the tests of one file, with two sessions of a real client. */
import { join } from 'node:path';
import { OPCUACertificateManager, OPCUAClient } from 'node-opcua';
import { afterAll } from 'vitest';
import { serveOpcUa } from '../../src/gateway/opcua/server.ts';
import { Users } from '../../src/gateway/users.ts';
import { silent } from '../../src/reporter.ts';
import { scratchFolder } from './command-line.ts';

export async function twoSessionsOn(world) {
  const pki = scratchFolder();
  const server = await serveOpcUa({
    ...world,
    users: new Users(),
    host: '127.0.0.1',
    port: 0,
    pki,
    reporter: silent,
  });
  const client = clientWith(pki);
  await client.connect(server.url);
  afterAll(async () => {
    await client.disconnect();
    await server.close();
  });
  return [await client.createSession(), await client.createSession()];
}

export function clientWith(pki) {
  return OPCUAClient.create({
    endpointMustExist: false,
    clientCertificateManager: new OPCUACertificateManager({
      rootFolder: join(pki, 'client'),
      automaticallyAcceptUnknownCertificate: true,
    }),
  });
}

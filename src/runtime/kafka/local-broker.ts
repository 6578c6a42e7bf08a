import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { LOOPBACK } from '../../address.ts';
import { CrackleError, messageOf } from '../../errors.ts';
import type { Reporter } from '../../reporter.ts';
import { userFolder } from '../user-folder.ts';
import { type KafkaProcess, startKafka } from './kafka-process.ts';

export interface LocalBrokerOptions {
  /** 0 picks a free port. */
  readonly port: number;
  /** Where topics are kept between runs. By default, a folder for this port among the user's data. */
  readonly data?: string;
  readonly reporter: Reporter;
  /** Stops the broker, also while it is starting. */
  readonly signal?: AbortSignal;
}

export interface LocalBroker extends KafkaProcess {
  readonly address: string;
  readonly folder: string;
}

/** A cluster of one node that only this machine can reach. */
export async function startLocalBroker(options: LocalBrokerOptions): Promise<LocalBroker> {
  const port = await freePort(options.port);
  const address = `${LOOPBACK}:${port}`;
  const controller = `${LOOPBACK}:${await freePort()}`;
  const folder = options.data ?? join(userFolder('data'), `broker-${port}`);
  const settings = {
    listeners: `PLAINTEXT://${address},CONTROLLER://${controller}`,
    'controller.quorum.voters': `1@${controller}`,
  };
  const node = { folder, settings, clusterId: randomBytes(16).toString('base64url') };
  return { address, folder, ...(await startKafka(node, options.reporter, options.signal)) };
}

/** Checks that a port on loopback is free, or has the system pick one. */
export async function freePort(wanted = 0): Promise<number> {
  const server = createServer();
  try {
    await once(server.listen(wanted, LOOPBACK), 'listening');
  } catch (cause) {
    const taken = (cause as NodeJS.ErrnoException).code === 'EADDRINUSE';
    const problem = taken ? 'is taken, perhaps by another broker' : `cannot be used (${messageOf(cause)})`;
    throw new CrackleError('broker', `Port ${wanted} ${problem}. Choose another --port.`, { cause });
  }
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

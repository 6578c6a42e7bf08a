/** A worker's HTTP endpoints: /metrics, /healthz and /readyz. */
import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { parseAddress } from '../address.ts';
import { CrackleError, messageOf } from '../errors.ts';
import type { Metrics } from './metrics.ts';

const DEFAULT_PORT = 9464;
const DEFAULT_PORTS = 16;

export interface MetricsServer {
  readonly url: string;
  close(): void;
}

type Monitored = Pick<Metrics, 'registry' | 'waitingStages'>;
type Reply = { status: number; body: string; type?: string };

/**
 * Listens on `address`, which is `PORT` or `HOST:PORT`. Without one it takes the first free port from 9464 on
 * loopback, so that several workers can share a machine.
 */
export async function serveMetrics(metrics: Monitored, address?: string): Promise<MetricsServer> {
  const server = createServer(async ({ url = '' }, response) => {
    const { status, body, type } = await reply(metrics, url.split('?')[0]).catch(
      (error: unknown): Reply => ({ status: 500, body: `${messageOf(error)}\n` }),
    );
    response.writeHead(status, { 'content-type': type ?? 'text/plain; charset=utf-8' }).end(body);
  });
  await listen(server, address);
  const { address: host, family, port } = server.address() as AddressInfo;
  return {
    url: `http://${family === 'IPv6' ? `[${host}]` : host}:${port}`,
    close: () => server.close().closeAllConnections(),
  };
}

async function reply({ registry, waitingStages }: Monitored, path: string): Promise<Reply> {
  if (path === '/metrics') return { status: 200, body: await registry.metrics(), type: registry.contentType };
  if (path === '/healthz') return { status: 200, body: 'ok\n' };
  if (path !== '/readyz') return { status: 404, body: 'There are /metrics, /healthz and /readyz.\n' };
  if (waitingStages.length === 0) return { status: 200, body: 'ready\n' };
  return { status: 503, body: `not ready: ${waitingStages.join(', ')}\n` };
}

async function listen(server: Server, address: string | undefined): Promise<void> {
  const { host, port: last } = parseAddress(address ?? '0', '--metrics');
  const usual = Array.from({ length: address ? 0 : DEFAULT_PORTS }, (_, step) => DEFAULT_PORT + step);
  let cause: unknown;
  for (const port of [...usual, last]) {
    try {
      await once(server.listen(port, host), 'listening');
      return;
    } catch (error) {
      cause = error;
    }
  }
  throw new CrackleError('usage', `Cannot serve metrics (${messageOf(cause)}). Choose another --metrics.`, {
    cause,
  });
}

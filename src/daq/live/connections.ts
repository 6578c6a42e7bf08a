/** The byte streams of a DAQ on the network, one connection after another. */
import { on, once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Address } from '../../address.ts';
import { messageOf } from '../../errors.ts';
import type { Reporter } from '../../reporter.ts';

const RECONNECT_PAUSE_MS = 1000;

// A DAQ that loses power closes nothing, and only a probe finds that out.
const KEEP_ALIVE = { keepAlive: true, keepAliveInitialDelay: 5000 };

/** Connects to a DAQ that serves its samples, and again whenever the connection ends. */
export async function* connectionsTo(
  address: Address,
  signal: AbortSignal,
  reporter: Reporter,
): AsyncGenerator<Socket> {
  for (let hasTold = false; ; await sleep(RECONNECT_PAUSE_MS, undefined, { signal })) {
    const socket = connect({ ...address, ...KEEP_ALIVE });
    try {
      await once(socket, 'connect', { signal });
      hasTold = false;
      yield socket;
    } catch (error) {
      signal.throwIfAborted();
      if (!hasTold)
        reporter.warn(`the DAQ does not answer (${messageOf(error)}). Trying again every second.`);
      hasTold = true;
    } finally {
      socket.destroy();
    }
  }
}

/** Waits for a DAQ to connect. A second one is turned away while the first is there. */
export async function* connectionsAt(
  address: Address,
  signal: AbortSignal,
  reporter: Reporter,
): AsyncGenerator<Socket> {
  const server = createServer(KEEP_ALIVE);
  server.maxConnections = 1;
  server.on('drop', (peer) =>
    reporter.warn(`turned away ${peer?.remoteAddress}: a DAQ is connected already.`),
  );
  // Whoever reads the socket hears its errors, but one can come before that.
  server.on('connection', (socket) => socket.on('error', () => {}));
  try {
    await once(server.listen(address), 'listening');
    reporter.info(`Waiting for samples at ${address.host}:${(server.address() as AddressInfo).port}.`);
    for await (const [socket] of on(server, 'connection', { signal })) yield socket;
  } finally {
    server.close();
  }
}
